package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpry/internal/agent/llm"
	"mcpry/internal/cli/command"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/term"
)

const (
	fileFormat  = "mcpry-chat"
	fileVersion = 1
)

// savedChat names no endpoint, server or approval, so opening a stranger's
// file can neither send a key anywhere nor run anything.
type savedChat struct {
	Format   string        `json:"format"`
	Version  int           `json:"version"`
	System   string        `json:"system,omitempty"`
	Messages []llm.Message `json:"messages"`
}

func (c *chat) save(_ context.Context, args []string) error {
	paths := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "--force" })
	if len(paths) != 1 || strings.HasPrefix(paths[0], "-") {
		return fault.Usage.Errorf("/save takes the name of one file").WithHint("usage: /save FILE [--force]")
	}
	saved := savedChat{Format: fileFormat, Version: fileVersion, System: secret.Mask(c.Agent.System)}
	saved.Messages = make([]llm.Message, len(c.Agent.History()))
	for i, message := range c.Agent.History() {
		saved.Messages[i] = masked(message)
	}
	text := term.Indent(rawjson.From(saved))
	if err := savefile.Write(hosts.ExpandHome(paths[0]), []byte(text), 0o600, len(paths) < len(args)); err != nil {
		return err
	}
	c.Console.Err.Printf("saved %s; go on from it with --resume\n", paths[0])
	return nil
}

// masked returns a copy without the secrets that a tool may have read. It leaves roles, ids and media alone,
// since the chat would not open again if a password such as "user" were masked there.
func masked(message llm.Message) llm.Message {
	maskParts := func(parts []llm.Part) []llm.Part {
		parts = slices.Clone(parts)
		for i := range parts {
			parts[i].Text = secret.Mask(parts[i].Text)
		}
		return parts
	}
	message.Parts = maskParts(message.Parts)
	message.Calls = slices.Clone(message.Calls)
	for i, call := range message.Calls {
		message.Calls[i].Arguments = secret.MaskJSON(call.Arguments)
	}
	message.Results = slices.Clone(message.Results)
	for i, result := range message.Results {
		message.Results[i].Parts = maskParts(result.Parts)
	}
	if !secret.MaskJSON(message.Native).Equal(message.Native) { // masked, it would no longer match its signature
		message.Native = rawjson.Value{}
	}
	return message
}

// Resume goes on from a saved chat. A system prompt given since then wins over the saved one.
func Resume(env *command.Env, path string) error {
	data, err := textfile.Read(path)
	if err != nil {
		return err
	}
	saved, err := parseSaved(data)
	if err != nil {
		return fault.Usage.Errorf("cannot resume %s: %w", path, err)
	}
	env.Agent.SetHistory(saved.Messages)
	env.Agent.System = cmp.Or(env.Agent.System, saved.System)
	env.Console.Err.Printf("resuming %s, with %s\n", path, display.Count(len(saved.Messages), "message"))
	return nil
}

func parseSaved(data []byte) (saved savedChat, _ error) {
	parsed, err := rawjson.ParseBytes(data)
	switch version := parsed.Get("version").Int(); {
	case err != nil:
		return saved, err
	case parsed.Get("format").Text() != fileFormat || version < 1:
		return saved, fault.Usage.Errorf("it is not a saved chat").WithHint("/save in a chat writes one")
	case version > fileVersion:
		return saved, fault.Usage.Errorf("it has format version %d, and this mcpry reads up to %d",
			version, fileVersion).WithHint("upgrade mcpry")
	}
	if err := parsed.With("version", rawjson.Value{}).Compact().Decode(&saved); err != nil {
		return saved, err
	}
	return saved, llm.CheckHistory(saved.Messages)
}
