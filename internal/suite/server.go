package suite

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v4"

	"mcpry/internal/fault"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/sys/paths"
)

// open resolves the file's server, and starts nothing.
func (r *fileRun) open(ctx context.Context) error {
	name := r.runner.Server
	if name.String() == "" {
		if r.file.server == nil {
			return mistake(1, "no server is named").WithHint("add server: to the file, or run it with --server")
		}
		name = r.serverName()
		r.options.Base = r.file.folder
	}
	r.options.NotAlone = true                                 // the file reads variables too
	for name, value := range lastOfEach(r.options.Env, "=") { // a repeat line has them, even if no process does
		secret.AddGiven(name, value)
	}
	server, err := r.options.Resolve(ctx, name)
	if err != nil {
		return err
	}
	// The file's url belongs to the file's server, which --server may have replaced with one that is running.
	isURLWanted := r.runner.Options.URL != "" || r.file.url != nil && r.runner.Server.String() == ""
	if isURLWanted && !listens(server) {
		return fault.Usage.Errorf("a url is for a script or a command, and %s is neither", server.Label).
			WithHint("give server: the command that starts the server, and url: the address that it listens on")
	}
	options := r.runner.Session
	options.Prompter = nil // a test asks nobody
	options.Revision = r.revision
	options.OnStep = r.activity.noteStep
	for _, n := range r.file.roots {
		root, err := session.NewRoot(r.path(n))
		if err != nil {
			return mistake(n.Line, "%v", err)
		}
		options.Roots = append(slices.Clip(options.Roots), root)
	}
	r.session = session.New(server, options)
	return nil
}

// listens reports whether mcpry starts a server that takes a port, so that two copies of it cannot run at once.
func listens(s *servers.Server) bool { return s.Kind == servers.Remote && s.Command != nil }

// path returns the absolute form of a path in the file, and "" for none.
func (r *fileRun) path(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	return paths.Under(r.file.folder, r.values.text(n.Value))
}

// serverName keeps each variable in a command line one word, whatever is in it.
func (r *fileRun) serverName() servers.Name {
	server := r.file.server
	var words []string
	for _, item := range server.Content {
		words = append(words, item.Value)
	}
	if server.Kind == yaml.ScalarNode {
		word := r.values.text(server.Value)
		_, notFile := os.Stat(paths.Under(r.file.folder, word))
		words, _ = shellquote.Split(server.Value)
		if len(words) < 2 || len(usesIn(server)) == 0 || notFile == nil {
			return servers.Name{Word: word}
		}
	}
	for i, word := range words {
		words[i] = r.values.text(word)
	}
	return servers.Name{Command: words}
}

// configure gives every ${env:NAME} its value, and joins the file's settings to the flags, which win.
func (r *fileRun) configure() error {
	f, flags := r.file, r.runner.Options
	variables := unlessGiven(f.env, flags.Env, "=")
	headers := unlessGiven(f.headers, flags.Headers, ":")
	uses := append(usesIn(f.cwd, f.config, variables, headers), usesIn(f.roots...)...)
	if r.runner.Server.String() == "" {
		uses = append(uses, usesIn(f.server)...)
	}
	if flags.URL == "" {
		uses = append(uses, usesIn(f.url)...)
	}
	for _, t := range r.tests {
		uses = append(uses, t.uses...)
	}
	envFiles, err := r.readEnvironment(uses)
	if err != nil {
		return err
	}
	join := func(settings *yaml.Node, separator string, given []string) (all []string) {
		for name, value := range fields(settings) {
			all = append(all, name.Value+separator+r.values.text(value.Value))
		}
		return append(all, given...)
	}
	r.options = flags
	r.options.Prompter = nil
	r.options.EnvFiles = envFiles
	r.options.Env = join(variables, "=", flags.Env)
	r.options.Headers = join(headers, ": ", flags.Headers)
	r.options.Cwd = cmp.Or(absolute(flags.Cwd), r.path(f.cwd))
	r.options.Saved.Config = cmp.Or(absolute(flags.Saved.Config), r.path(f.config))
	if f.url != nil {
		r.options.URL = cmp.Or(flags.URL, r.values.text(f.url.Value))
	}
	r.options.AllTools = flags.AllTools || f.allTools
	return nil
}
