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
	saved := rawjson.From(savedChat{fileFormat, fileVersion, c.agent.System, c.agent.History()})
	text := c.agent.Model.Mask(term.Indent(saved)) // a tool may have read one from a file
	if err := savefile.Write(hosts.ExpandHome(paths[0]), []byte(text), 0o600, len(paths) < len(args)); err != nil {
		return err
	}
	c.console.Err.Printf("saved %s; go on from it with --resume\n", paths[0])
	return nil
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
		return saved, fault.Usage.Errorf(
			"it has format version %d, and this mcpry reads up to %d",
			version,
			fileVersion,
		).WithHint(
			"upgrade mcpry",
		)
	}
	if err := parsed.With("version", rawjson.Value{}).Compact().Decode(&saved); err != nil {
		return saved, err
	}
	return saved, llm.CheckHistory(saved.Messages)
}
