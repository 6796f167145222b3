package suite

import (
	"cmp"
	"context"
	"os"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// open resolves the file's server, and starts nothing. What the flags say wins over what the file says.
func (r *fileRun) open(ctx context.Context) error {
	options, err := r.options()
	r.secrets.seal()
	if err != nil {
		return err
	}
	name := r.runner.Server
	if name.String() == "" {
		if r.file.server == nil {
			return mistake(1, "no server is named").WithHint("add server: to the file, or run it with --server")
		}
		name, options.Base = r.serverName(), r.file.folder
	}
	options.Prompter = nil // a test asks nobody
	server, err := options.Resolve(ctx, name)
	if err != nil {
		return err
	}
	given := r.runner.Session
	given.Prompter, given.Roots, given.OnStep = nil, slices.Clone(given.Roots), r.responder.note
	given.Revision = cmp.Or(given.Revision, r.file.revision)
	for _, n := range r.file.roots {
		root, err := session.NewRoot(r.path(n))
		if err != nil {
			return mistake(n.Line, "%v", err)
		}
		given.Roots = append(given.Roots, root)
	}
	r.responder.hasFlags = given.Presets.Form != nil
	r.session = session.New(server, given)
	r.runner.OnOpen(r.session)
	return nil
}

// path returns the absolute form of a path in the file, and "" for none.
func (r *fileRun) path(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	return inFolder(r.file.folder, r.values.text(n.Value))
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
		_, notFile := os.Stat(inFolder(r.file.folder, word))
		if words, _ = shellquote.Split(server.Value); len(words) < 2 || len(usesIn(server)) == 0 || notFile == nil {
			return servers.Name{Word: word}
		}
	}
	for i, word := range words {
		words[i] = r.values.text(word)
	}
	return servers.Name{Command: words}
}

// options joins the file's settings to the flags, and gives every ${env:NAME} its value.
func (r *fileRun) options() (servers.Options, error) {
	f, flags, env := r.file, r.runner.Options, environment{}
	variables, headers := unlessGiven(f.env, flags.Env, "="), unlessGiven(f.headers, flags.Headers, ":")
	uses := usesIn(slices.Concat([]*yaml.Node{f.cwd, f.config}, f.roots, []*yaml.Node{variables, headers})...)
	if r.runner.Server.String() == "" {
		uses = append(uses, usesIn(f.server)...)
	}
	for _, t := range r.tests {
		uses = append(uses, t.uses...)
	}
	if err := cmp.Or(r.readEnvironment(env), r.lookUp(env, uses)); err != nil {
		return flags, err
	}

	options := flags
	options.EnvFiles, options.Env, options.Headers = nil, nil, nil
	for _, n := range f.envFiles {
		options.EnvFiles = append(options.EnvFiles, r.path(n))
	}
	for _, path := range flags.EnvFiles {
		options.EnvFiles = append(options.EnvFiles, absolute(path))
	}
	for name, value := range fields(variables) {
		options.Env = append(options.Env, name.Value+"="+r.values.text(value.Value))
	}
	for name, value := range fields(headers) {
		options.Headers = append(options.Headers, name.Value+": "+r.values.text(value.Value))
	}
	options.Env, options.Headers = append(options.Env, flags.Env...), append(options.Headers, flags.Headers...)
	options.Cwd, options.Saved.Config = cmp.Or(absolute(flags.Cwd), r.path(f.cwd)), cmp.Or(absolute(flags.Saved.Config), r.path(f.config))
	r.noteCredentials(options, env)
	return options, nil
}
