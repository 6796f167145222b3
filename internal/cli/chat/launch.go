package chat

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"mcpry/internal/agent/llm"
	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/term"
)

// Launch is how a chat was started, with its secrets masked.
type Launch struct {
	Servers  []servers.Name      `json:"servers"`
	Flags    map[string][]string `json:"flags,omitempty"`
	Endpoint string              `json:"endpoint,omitempty"`
}

// The flags that come back with a chat. Without them it might reach another server, offer more tools, or go to
// another model. None that approves anything is among them.
var (
	endpointFlags = []string{"local", "base-url", "api", "api-key-env", "model", "context"}
	otherFlags    = []string{"config", "env", "env-file", "clean-env", "cwd", "url", "header", "transport", "protocol",
		"cacert", "cert", "key", "client-id", "client-secret-env", "issuer", "scope", "root",
		"only", "hide", "read-only", "search", "max-result", "max-steps", "max-tokens"}
)

// NewLaunch notes the servers of a chat, and its flags.
func NewLaunch(names []servers.Name, flags *pflag.FlagSet) Launch {
	l := Launch{Flags: map[string][]string{}}
	for _, name := range names {
		words, _ := shellquote.Split(name.String())
		if masked := secret.MaskCommand(words); !slices.Equal(masked, words) {
			name = servers.Name{Word: strings.Join(masked, " ")}
		}
		l.Servers = append(l.Servers, name)
	}
	for _, name := range slices.Concat(endpointFlags, otherFlags) {
		for _, value := range command.GivenValues(flags.Lookup(name)) {
			at := strings.IndexAny(value, "=:") + 1
			if (name == "env" || name == "header") && at > 0 && !secret.IsSetting(value[:at-1], value[at:]) {
				value = value[:at] + secret.Masked
			}
			l.Flags[name] = append(l.Flags[name], secret.MaskCommand([]string{value})...)
		}
	}
	return l
}

// noteModel keeps the model in use, which may have been found or switched to. A chat that began on this machine must
// not go to a vendor because a key has been set since.
func (l *Launch) noteModel(model *llm.Model) {
	l.Endpoint = model.Address()
	l.Flags["model"] = []string{model.Name()}
	if model.IsLocal() {
		l.Flags["local"] = []string{"true"}
	}
}

func namesEndpoint(flags *pflag.FlagSet) bool {
	return flags.Changed("local") || flags.Changed("base-url")
}

// Names returns the servers, unless one of them cannot be reached without its secret.
func (l Launch) Names() ([]servers.Name, error) {
	for _, s := range l.Servers {
		if strings.Contains(s.Word, secret.Masked) {
			return nil, fault.Usage.Errorf("the secret in the chat's server %s was not saved", s.Word).
				WithHint("name the servers again: mcpry chat --continue SERVER ...")
		}
	}
	return l.Servers, nil
}

// restore sets the saved flags, but for those that were given again.
func (l Launch) restore(flags *pflag.FlagSet, console *term.Console) error {
	wanted := otherFlags
	if !namesEndpoint(flags) { // a saved key must not go to another endpoint
		wanted = slices.Concat(endpointFlags, otherFlags)
	}
	for _, name := range wanted {
		given := command.GivenValues(flags.Lookup(name))
		for _, value := range l.Flags[name] {
			isMasked := strings.Contains(value, secret.Masked)
			replaces := func(other string) bool { return subject(name, other) == subject(name, value) }
			switch {
			case slices.ContainsFunc(given, replaces):
			case isMasked && (name == "env" || name == "header"):
				console.Warnf("the secret in --%s %s was not saved; give it again if a server needs it", name, value)
			case isMasked:
				return fault.Usage.Errorf("the secret in --%s %s was not saved", name, value).WithHint("give it again")
			default:
				if err := flags.Set(name, value); err != nil {
					return fault.Usage.Errorf("cannot continue the chat: %w", err)
				}
			}
		}
	}
	return nil
}

// subject returns what one value of a flag is about. A new value replaces a saved one with the same subject.
func subject(flag, value string) string {
	switch flag {
	case "env", "header":
		return strings.ToLower(value[:strings.IndexAny(value+"=", "=:")])
	case "env-file", "root", "hide":
		return value
	}
	return flag
}
