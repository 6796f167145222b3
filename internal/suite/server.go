package suite

import (
	"cmp"
	"context"
	"os"
	"slices"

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
			return mistake(n.line, "%v", err)
		}
		given.Roots = append(given.Roots, root)
	}
	r.responder.hasFlags = given.Presets.Form != nil
	r.session = session.New(server, given)
	r.runner.OnOpen(r.session)
	return nil
}

// path returns the absolute form of a path in the file, and "" for none.
func (r *fileRun) path(n *node) string {
	if n == nil {
		return ""
	}
	return inFolder(r.file.folder, r.values.text(n.text))
}

// serverName keeps each variable in a command line one word, whatever is in it.
func (r *fileRun) serverName() servers.Name {
	server := r.file.server
	var words []string
	for _, item := range server.items {
		words = append(words, item.text)
	}
	if server.kind == scalarNode {
		word := r.values.text(server.text)
		_, notFile := os.Stat(inFolder(r.file.folder, word))
		if words, _ = shellquote.Split(server.text); len(words) < 2 || len(usesIn(server)) == 0 || notFile == nil {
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
	settings := &node{kind: listNode, items: append([]*node{f.cwd, f.config}, f.roots...), fields: slices.Concat(variables, headers)}
	if r.runner.Server.String() == "" {
		settings.items = append(settings.items, f.server)
	}
	uses := usesIn(settings)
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
	for _, variable := range variables {
		options.Env = append(options.Env, variable.name+"="+r.values.text(variable.value.text))
	}
	for _, header := range headers {
		options.Headers = append(options.Headers, header.name+": "+r.values.text(header.value.text))
	}
	options.Env, options.Headers = append(options.Env, flags.Env...), append(options.Headers, flags.Headers...)
	options.Cwd, options.Saved.Config = cmp.Or(absolute(flags.Cwd), r.path(f.cwd)), cmp.Or(absolute(flags.Saved.Config), r.path(f.config))
	r.noteCredentials(options, env)
	return options, nil
}
