package chat

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/lazy"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/term"
)

const (
	fileFormat  = "mcpry-chat"
	fileVersion = 1
)

// savedChat is a chat as it is stored. Only a Journal writes or heeds Launch, so opening a stranger's file can neither
// send a key anywhere nor run anything.
type savedChat struct {
	Format   string          `json:"format"`
	Version  int             `json:"version"`
	System   string          `json:"system,omitempty"`
	Summary  agent.Summary   `json:"summary,omitzero"`
	Hidden   map[string]bool `json:"hidden,omitempty"`
	Launch   Launch          `json:"launch,omitzero"`
	Messages []llm.Message   `json:"messages"`
}

func (c *chat) save(_ context.Context, args []string) error {
	paths := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "--force" })
	if len(paths) != 1 || strings.HasPrefix(paths[0], "-") {
		return fault.Usage.Errorf("/save takes the name of one file").WithHint("usage: /save FILE [--force]")
	}
	return c.saveAs(hosts.ExpandHome(paths[0]), len(paths) < len(args))
}

func (c *chat) saveAs(path string, force bool) error {
	saved := encodeHead(c.Agent, Launch{}, secret.Mask).With("messages", encodeMessages(c.Agent.History(), secret.Mask))
	if err := savefile.Write(path, []byte(term.Indent(saved)), 0o600, force); err != nil {
		return err
	}
	c.Console.Err.Printf("saved %s; go on from it with --resume\n", path)
	return nil
}

// encodeHead returns all of a saved chat but its messages.
func encodeHead(a *agent.Agent, launch Launch, mask func(string) string) rawjson.Value {
	return rawjson.From(savedChat{
		Format: fileFormat, Version: fileVersion, System: mask(a.System), Hidden: a.Hidden, Launch: launch,
		Summary: agent.Summary{Text: mask(a.Summary.Text), Covers: a.Summary.Covers},
	})
}

// encodeMessages masks the secrets that a tool may have read. It leaves roles, ids and media alone, since the chat
// would not open again if a password such as "user" were masked there. A model's reasoning is signed and cannot
// be masked, so it is left out if it holds a secret.
func encodeMessages(messages []llm.Message, mask func(string) string) rawjson.Value {
	var encoded []rawjson.Value
	maskParts := func(parts []llm.Part) []llm.Part {
		parts = slices.Clone(parts)
		for i := range parts {
			parts[i].Text = mask(parts[i].Text)
		}
		return parts
	}
	maskQuoted := func(quoted string) string {
		text := rawjson.MustParse(quoted).Text()
		if masked := mask(text); masked != text {
			return rawjson.String(masked).Raw()
		}
		return quoted
	}
	maskJSON := func(v rawjson.Value) string { return jsonString().ReplaceAllStringFunc(v.Raw(), maskQuoted) }
	for _, message := range messages {
		masked := llm.Message{Role: message.Role, Parts: maskParts(message.Parts)}
		if maskJSON(message.Native) == message.Native.Raw() {
			masked.Origin, masked.Native = message.Origin, message.Native
		}
		for _, call := range message.Calls {
			call.Arguments = rawjson.MustParse(maskJSON(call.Arguments))
			masked.Calls = append(masked.Calls, call)
		}
		for _, result := range message.Results {
			result.Parts = maskParts(result.Parts)
			masked.Results = append(masked.Results, result)
		}
		encoded = append(encoded, rawjson.From(masked))
	}
	return rawjson.Array(encoded...)
}

// jsonString matches a string in valid JSON.
var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// Saving is what the shell's flags say of where a conversation comes from and goes. The REPL's is zero.
type Saving struct {
	Journal  Journal
	Continue bool

	resume, file  string
	noSave, force bool
	loaded        savedChat
	endpoint      string // the only one that a continued chat may go to, since variables can have changed
}

// Bind defines the flags of ask or of chat.
func (s *Saving) Bind(flags *pflag.FlagSet, c *command.Command) {
	flags.StringVar(&s.resume, "resume", "", "go on from the chat that was saved to this `FILE`")
	if c.Prose {
		flags.StringVar(&s.file, "save", "", "save the conversation to this `FILE`, for --resume")
		flags.BoolVar(&s.force, "force", false, "let --save replace a file")
	} else {
		flags.BoolVar(&s.Continue, "continue", false, "go on with this folder's latest chat, its servers and its model")
		flags.BoolVar(&s.noSave, "no-save", false, "keep this chat off the disk, where it is saved after each turn")
	}
}

// Load reads the chat that the flags name, if any. For --continue, it also sets that chat's flags.
func (s *Saving) Load(flags *pflag.FlagSet, console *term.Console) (err error) {
	parse := rawjson.ParseBytes
	if s.Continue && s.resume != "" {
		return fault.Usage.Errorf("--continue and --resume each name a chat").WithHint("give one of them")
	} else if s.Continue {
		parse = parseJournal
		s.resume, err = s.Journal.latest(!s.noSave)
	}
	if err != nil || s.resume == "" {
		return err
	}
	data, err := textfile.Read(s.resume)
	if err != nil {
		return err
	}
	parsed, err := parse(data)
	if err == nil {
		s.loaded, err = decodeChat(parsed)
	}
	if err != nil {
		return fault.Usage.Errorf("cannot resume %s: %w", s.resume, err)
	}
	if !s.Continue {
		return nil
	}
	s.Journal.Launch = s.loaded.Launch
	if !namesEndpoint(flags) {
		s.endpoint = s.loaded.Launch.Endpoint
	}
	return s.loaded.Launch.restore(flags, console)
}

func decodeChat(parsed rawjson.Value) (saved savedChat, _ error) {
	switch version := parsed.Get("version").Int(); {
	case parsed.Get("format").Text() != fileFormat || version < 1:
		return saved, fault.Usage.Errorf("it is not a saved chat").WithHint("/save in a chat writes one")
	case version > fileVersion:
		return saved, fault.Usage.Errorf("it has format version %d, and this mcpry reads up to %d",
			version, fileVersion).WithHint("upgrade mcpry")
	}
	if err := parsed.With("version", rawjson.Value{}).Compact().Decode(&saved); err != nil {
		return saved, err
	}
	end, count := saved.Summary.Covers, len(saved.Messages)
	endsWithTurn := end == count || 0 < end && end < count && saved.Messages[end].Role != llm.Tools
	if !endsWithTurn || strings.TrimSpace(saved.Summary.Text) == "" {
		saved.Summary = agent.Summary{} // as after an edit by hand; the messages can make another
	}
	return saved, llm.CheckHistory(saved.Messages)
}
