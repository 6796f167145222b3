// Package servers turns what the user typed for a server into a way to reach it.
//
// Options.Resolve takes a Name, which may be a script, a command line, a URL, a package, a recording, an @name or
// a saved name, and returns a Server: a dialer, and the facts about it. It starts nothing. A saved name comes from
// package hosts. On the way, this package has the user approve a project's entry, fills in its variables, and
// applies its filter of tools, login settings and timeouts. Flags win over all that an entry says.
//
// Define goes the other way, from what was typed to a definition that can be saved, and Export from a saved
// name to another host's file.
package servers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/group"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/packaged"
	"mcpry/internal/servers/warm"
	"mcpry/internal/sys/paths"
)

// Demo is the name of the built-in server.
const Demo = "demo"

// Name is a server as it was typed: one word, or the words after "--". Saved chats store it.
type Name struct {
	Word    string   `json:"word,omitempty"`
	Command []string `json:"command,omitzero"`
}

// String returns the name as one word that means the same.
func (n Name) String() string {
	if n.Command == nil {
		return n.Word
	}
	return shellquote.Join(n.Command...)
}

// Masked is String without credentials, for a line that may end up in a log.
func (n Name) Masked() string {
	words := n.Command
	if IsURL(n.Word) {
		return secret.MaskURL(n.Word)
	} else if words == nil {
		words, _ = shellquote.Split(n.Word)
	}
	if masked := secret.MaskArgs(words); !slices.Equal(masked, words) {
		return shellquote.Join(masked...)
	}
	return n.String()
}

// Options are the flags that say how a server is started or reached.
type Options struct {
	Base string // relative names start here; empty for the working folder

	Env           []string // NAME=value, or NAME to pass one on
	EnvFiles      []string
	Cwd           string
	CleanEnv      bool
	AlsoInherited []string // variables that pass CleanEnv
	Withheld      []string // variables that a child gets only through Env
	RequiredOnly  bool     // a package gets only the settings that it requires

	URL      string   // where a program will listen; it is then spoken to there, and not on stdio
	Headers  []string // "Name: value"
	Binding  transport.Binding
	Remote   RemoteOptions
	Saved    SavedOptions
	Timeouts GivenTimeouts
	Group    GroupOptions

	Tools    filter.Rules // narrow the tools on offer
	AllTools bool         // lifts the filter of a saved entry
	Unpinned bool         // shows the server as it is, though it has a pin

	// NotAlone says that the flags have other work than this server, so it need not obey them.
	NotAlone bool

	Tap      wire.Tap // for warnings
	Prompter Prompter // nil where nobody can be asked

	isDeclared bool // the command comes from a file that says how it is spoken to
}

// Kind says where a server runs.
type Kind int

// The kinds of server.
const (
	Process Kind = iota // a child process of ours, on stdio
	Remote              // at a URL; with Options.URL, we run its program too
	Kept                // behind the keeper that `mcpry up` or --keep starts
	Stored              // a recording, or saved lists
	Group               // several servers as one
)

// Server is a server that is ready to be dialled. Its Dialer may be wrapped any number of times, so all that
// callers need to know is in the other fields.
type Server struct {
	Dialer   transport.Dialer
	Kind     Kind
	Command  *transport.Command            // of a Process, a Remote that we run, and a Kept that is saved
	Endpoint *transport.Endpoint           // of a Remote
	Account  func() (*auth.Account, error) // of a Remote
	Package  func() *packaged.Package      // of a package: the file as it was at the latest start
	Members  []*Server                     // of a Group
	Err      error                         // why a member of a group could not be resolved

	Filters  []*filter.Filter // those that wrap it, innermost first
	Pinned   bool             // it has a pin, which holds unless Options.Unpinned is set
	Pins     *pin.Store       // nil for a Group and an @name
	Timeouts hosts.Timeouts   // of its entry, where the user has set none

	Name    Name
	Names   []string // what "server:glob" may call it
	Options Options  // those that it was resolved under
	Label   string   // names it in messages, without credentials
	Sources []string // the files that it is run from, for --watch
	Answers []string // variables that let another mcpry resolve it without asking again

	group    *group.Group        // of a Group
	launcher *transport.Launcher // of a Remote that we run
	words    []string            // the command of a saved entry, filled in
}

// IsDemo reports whether this is mcpry's own server, whatever another may call itself.
func (s *Server) IsDemo() bool { return s.Name.Word == Demo }

// Resolve works out what a name means. It starts nothing, and contacts nobody but to download a bundle.
func (o Options) Resolve(ctx context.Context, name Name) (*Server, error) {
	server, err := o.ReadingOnce().resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	o.describe(server, name)
	if err := o.refuseOtherKindsFlags(server); err != nil {
		return nil, err
	}
	return server, o.filterByFlags(server)
}

// refuseOtherKindsFlags fails on a flag that a server of this kind cannot obey.
func (o Options) refuseOtherKindsFlags(s *Server) error {
	switch {
	case o.NotAlone:
	case o.URL != "" && s.launcher == nil:
		return fault.Usage.Errorf("--url is for a script or a command that serves HTTP, which %s is not", s.Label).
			WithHint("leave it out")
	case s.Kind == Process && (len(o.Headers) > 0 || o.Binding != ""):
		return fault.Usage.Errorf("-H and --transport are for a server at a URL, so %s was not run", s.Label).
			WithHint("a program gets its settings from -e NAME=value; if it serves HTTP, add --url")
	case s.Kind == Remote && s.Command == nil && (o.Cwd != "" || o.CleanEnv):
		return fault.Usage.Errorf("--cwd and --clean-env are for a program, and %s is a URL", s.Label).
			WithHint("leave them out")
	}
	return nil
}

func (o Options) describe(server *Server, name Name) {
	server.Name, server.Options = name, o
	server.Names = append(server.Names, server.Label, name.String())
	o.applyPin(server, nil)
}

func (o Options) resolve(ctx context.Context, name Name) (*Server, error) {
	word := name.Word
	switch {
	case name.Command != nil:
		return o.command(name.Command)
	case strings.TrimSpace(word) == "":
		return nil, fault.Usage.Errorf("the server's name is empty").WithHint(formsHint)
	case word == Demo:
		return o.demo()
	case IsURL(word):
		return o.remote(word)
	case strings.HasPrefix(word, "@") && !strings.Contains(word, "/"):
		return o.warm(word[1:])
	case wholeHost(word) != nil:
		return o.hostGroup(ctx, wholeHost(word))
	}
	if server, err := o.saved(ctx, word); server != nil || err != nil {
		return server, err
	}
	words, err := o.split(word)
	switch {
	case err != nil:
		return nil, err
	case len(words) > 1:
		return o.command(words)
	case packaged.Is(o.path(words[0])):
		return o.packaged(ctx, words[0])
	case isDocument(words[0]):
		server, err := o.stored(words[0])
		if err != nil {
			return nil, cmp.Or(explainConfig(o.path(words[0])), err)
		}
		return server, nil
	case !isSchemeless(word) && (isPath(words[0]) || IsScript(words[0]) || namesMCP(words[0])):
		return o.command(words)
	}
	return nil, o.unknown(words[0])
}

const formsHint = `name a script, a URL, a quoted command such as "npx -y some-server", or demo`

// split reads a word as a command line, unless it is the path of a file.
func (o Options) split(word string) ([]string, error) {
	if _, err := os.Stat(o.path(word)); err == nil {
		return []string{word}, nil
	}
	line := word
	if runtime.GOOS == "windows" { // where a backslash is part of a path
		line = strings.ReplaceAll(line, `\`, "/")
	}
	words, err := shellquote.Split(line)
	if err != nil || len(words) == 0 {
		return nil, fault.Usage.Errorf("cannot split the server's command into words: %w", cmp.Or(err, os.ErrInvalid)).
			WithHint("close the quote, or put the command at the end after --")
	}
	return words, nil
}

// unknown explains a bare word that is not safe to run on a guess.
func (o Options) unknown(word string) error {
	if o.Group.within != nil {
		return fault.Usage.Errorf("no server is saved as %q any more", word).
			WithHint("save it with mcpry servers add, or save the group again without it")
	}
	err := fault.Usage.Errorf("%q is not a known server, so nothing was run", word)
	hint := "to run it as a program, end the line with: -- " + word + " [arguments]"
	if isSchemeless(word) {
		return err.WithHint("did you mean http://%s?", word)
	}
	if isLauncher(word) {
		return fault.Usage.Errorf("%s needs something to run", word).
			WithHint(`put the whole command in quotes, as in "%s server", or at the end after --`, word)
	}
	if slices.ContainsFunc(warm.List(), func(s warm.Server) bool { return s.Name == word }) {
		return err.WithHint("did you mean @%s?", word)
	}
	path := o.absolute(word)
	if executable(path) != "" {
		return err.WithHint("did you mean ./%s?", word)
	}
	if info, statErr := os.Stat(path); statErr == nil {
		_, err.Hint = fault.Explain(whyNotRunnable(path))
		if info.IsDir() {
			err.Hint = "it is a folder; " + err.Hint
		}
		return err
	}
	if nearest := suggest.Nearest(word, append(o.SavedNames(), Demo)); nearest != "" {
		return err.WithHint("did you mean %s? Or, %s", nearest, hint)
	}
	return err.WithHint("did you mean a script, a URL, demo or a name from `mcpry servers`? Or, %s", hint)
}

// isSchemeless recognises a URL that lacks its "http://", such as localhost:3000/mcp.
func isSchemeless(word string) bool {
	host, _, _ := strings.Cut(word, "/")
	_, port, hasPort := strings.Cut(host, ":")
	return hasPort && port != "" && strings.Trim(port, "0123456789") == ""
}

// IsURL reports whether a word is an http or https URL.
func IsURL(word string) bool {
	scheme, _, ok := strings.Cut(word, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// IsProgram reports whether a line that starts with this word is a program's
// own command line, flags and all.
func (o Options) IsProgram(word string) bool {
	if IsURL(word) || strings.HasPrefix(word, "@") || runnerFor(word) != nil || isDocument(word) || isSchemeless(word) {
		return false
	}
	if words, err := o.split(word); err != nil || len(words) > 1 {
		return false
	}
	return (isPath(word) || isLauncher(word) || namesMCP(word)) && !o.isSaved(word)
}

// IsScript reports whether a word names a file that needs a runner.
func IsScript(word string) bool { return !IsURL(word) && runnerFor(word) != nil }

var launchers = []string{
	"bun", "bunx", "cargo", "deno", "dnx", "docker", "dotnet", "go", "java", "jbang", "node", "nodejs", "npm", "npx",
	"php", "pipx", "pnpm", "pnpx", "podman", "poetry", "py", "python", "ruby", "ts-node", "tsx", "uv", "uvx", "yarn",
}

func isLauncher(word string) bool {
	word = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(word), ".exe"), ".cmd")
	return slices.Contains(launchers, strings.TrimRight(word, "0123456789.")) // python3.12
}

func isPath(word string) bool { return strings.ContainsAny(word, "/"+string(filepath.Separator)) }

// isDocument recognises a file that is read rather than run: a recording, saved lists or a package.
func isDocument(word string) bool {
	extension := strings.ToLower(filepath.Ext(word))
	return extension == ".json" || extension == ".jsonl" || packaged.IsBundle(word)
}

// path places a relative path under Base.
func (o Options) path(path string) string { return paths.Under(o.Base, path) }

func (o Options) absolute(path string) string { return paths.Absolute(o.Base, path) }

func (o Options) demo() (*Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fault.Unreachable.Errorf("cannot find mcpry's own program to start the demo: %w", err)
	}
	command, err := o.newCommand(Demo)
	if err != nil {
		return nil, err
	}
	command.Args = []string{self, "serve", Demo}
	return &Server{Dialer: command, Kind: Process, Command: command, Label: Demo}, nil
}

// commandLabel shortens a long command in the middle, since its end tends to name the server.
func commandLabel(words []string) string {
	const head, tail = 16, 44
	label := []rune(strings.Join(secret.MaskArgs(words), " "))
	if len(label) <= head+tail {
		return string(label)
	}
	return string(label[:head]) + "…" + string(label[len(label)-tail:])
}

func namesMCP(word string) bool { return strings.Contains(strings.ToLower(word), "mcp") }
