package servers

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/packaged"
)

// CheckNewName fails on a name that would not lead back to its server.
func (o Options) CheckNewName(name string) error {
	host, _ := hosts.SplitName(name)
	isHardToType := name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl)
	if host != nil || !o.mayBeSaved(name) || isHardToType {
		shown := Name{Word: name}.Masked()
		return fault.Usage.Errorf("%q cannot be a name, since it already means something else", shown).
			WithHint("put a name such as my-server first, and then the server")
	}
	return nil
}

// Define turns a server as it was typed, flags included, into a definition
// that means the same from any folder.
func (o Options) Define(ctx context.Context, savedAs string, name Name) (hosts.Definition, error) {
	d, err := o.defineServer(ctx, name)
	if err != nil {
		return d, err
	}
	d.Tools, err = o.toolsToSave(d.Tools, savedAs, name)
	if err != nil {
		return d, err
	}
	d, err = o.withKeep(d)
	if err != nil {
		return d, err
	}
	if d.URL != nil {
		return o.withHeaders(d)
	}
	if d.Members != nil && (len(o.Env)+len(o.EnvFiles) > 0 || o.Cwd != "") {
		return d, fault.Usage.Errorf("a group has no variables or folder of its own").
			WithHint("save them with a member")
	}
	if len(o.Headers) > 0 {
		return d, fault.Usage.Errorf("-H is for a server at a URL").
			WithHint("a program takes variables, with -e NAME=value")
	}
	if o.Binding != "" {
		return d, fault.Usage.Errorf("--transport is for a server at a URL").WithHint("leave it out")
	}
	for _, variable := range o.Env {
		name, value, hasValue := strings.Cut(variable, "=")
		if name == "" {
			return d, fault.Usage.Errorf("a variable has no name").WithHint("write -e NAME=value")
		}
		d.Env[name] = hosts.ParseText(value)
		if !hasValue {
			d.Env[name] = hosts.Reference(name)
		}
	}
	for _, file := range o.EnvFiles {
		d.EnvFiles = append(d.EnvFiles, hosts.Plain(o.absolute(file)))
	}
	if o.Cwd != "" {
		d.Cwd = hosts.Plain(o.absolute(o.Cwd))
	} else if d.Cwd == nil && hasRelativePath(d.Env) {
		d.Cwd = hosts.Plain(o.absolute("."))
	}
	return d, nil
}

func (o Options) withHeaders(d hosts.Definition) (hosts.Definition, error) {
	if len(o.Env) > 0 || len(o.EnvFiles) > 0 || o.Cwd != "" {
		return d, fault.Usage.Errorf("-e, --env-file and --cwd are for a server that mcpry starts").
			WithHint("a URL takes headers, as in -H 'Authorization: Bearer ${TOKEN}'")
	}
	headers, err := parseHeaders(o.Headers)
	kept := map[string]hosts.Text{}
	for name, value := range d.Headers {
		if headers.Values(name) == nil {
			kept[name] = value
		}
	}
	for name := range headers {
		kept[name] = hosts.ParseText(headers.Get(name))
	}
	d.Headers = kept
	if o.Binding != "" {
		d.SSE = o.Binding == transport.LegacySSE
	}
	return d, err
}

func (o Options) defineServer(ctx context.Context, name Name) (d hosts.Definition, _ error) {
	entry, err := o.approvedEntry(ctx, name.Word)
	if err != nil {
		return d, err
	}
	if entry != nil {
		return portable(entry), nil
	}
	if IsURL(name.Word) {
		d.URL = hosts.ParseText(name.Word)
		_, err := Options{}.remote(d.URL.Expand(func(hosts.Part) string { return "0" }))
		return d, err
	}
	if wholeHost(name.Word) != nil {
		d.Members = []string{name.Word}
		return d, nil
	}
	if strings.HasPrefix(name.Word, "@") && !isPath(name.Word) {
		return d, fault.Usage.Errorf("a running server cannot be saved").
			WithHint("save the server that you gave to mcpry up")
	}
	if packaged.Is(o.path(name.Word)) {
		return o.definePackage(name.Word)
	}
	// Resolving checks it. A variable to pass on need not be set until it runs.
	isPassedOn := func(variable string) bool { return !strings.Contains(variable, "=") }
	o.Env = slices.DeleteFunc(slices.Clone(o.Env), isPassedOn)
	server, err := o.Resolve(ctx, name)
	if err != nil {
		return d, err
	}
	words := name.Command
	if words == nil {
		words, _ = o.split(name.Word)
	}
	switch command := server.Command; {
	case server.IsDemo():
		words = command.Args
	case server.Kind == Stored:
		self, err := os.Executable()
		if err != nil {
			return d, err
		}
		words = []string{self, "serve", words[0]}
	case isPath(words[0]) || IsScript(words[0]):
		words = slices.Concat([]string{o.absolute(words[0])}, words[1:])
	case inVirtualEnv(command.Args[0]): // which may not be active next time
		words = command.Args
	}
	d.Env = map[string]hosts.Text{}
	for _, word := range words {
		d.Command = append(d.Command, hosts.ParseText(word))
	}
	return anchor(d, o.absolute(o.Cwd)), nil
}

// portable returns an entry's definition without its ties to the entry's folder and host.
func portable(entry *hosts.Entry) hosts.Definition {
	here := Options{Base: entry.Folder}
	d := entry.Map(func(part hosts.Part) hosts.Part {
		switch {
		case part.Kind == hosts.File:
			part.Value = here.absolute(hosts.ExpandHome(part.Value))
		case part.IsLikelyText(): // which any other host would insist on filling in
			return hosts.Part{Value: "$" + part.Value}
		}
		return part
	})
	place := func(text hosts.Text) hosts.Text {
		if path, ok := text.Literal(); ok && path != "" {
			return hosts.Plain(here.absolute(hosts.ExpandHome(path)))
		}
		return text
	}
	d.Cwd = place(d.Cwd)
	for i, file := range d.EnvFiles {
		d.EnvFiles[i] = place(file)
	}
	folder, known := d.Cwd.Literal()
	if d.Command == nil || !known {
		return d
	}
	if program, ok := d.Command[0].Literal(); ok && len(d.Command) == 1 {
		if words, err := (Options{Base: here.absolute(folder)}).entryWords([]string{program}); err == nil {
			d.Command = plainWords(words)
		}
	}
	return anchor(d, here.absolute(folder))
}

func plainWords(words []string) []hosts.Text {
	texts := make([]hosts.Text, len(words))
	for i, word := range words {
		texts[i] = hosts.Plain(word)
	}
	return texts
}

var (
	// projectRunners find their project from the working folder.
	projectRunners = []string{"bun", "cargo", "deno", "dotnet", "go", "make", "npm", "pnpm", "poetry", "uv", "yarn"}
	// folderFlags make the paths that follow them start elsewhere.
	folderFlags = []string{"--directory", "--cwd", "--prefix", "-C"}
)

// anchor makes the paths in a command absolute. Where the command may depend on
// its folder in another way, it sets the folder too.
func anchor(d hosts.Definition, folder string) hosts.Definition {
	here := Options{Base: folder}
	var needsFolder, moved bool
	exists := func(path ...string) bool {
		_, err := os.Stat(here.path(filepath.Join(path...)))
		return err == nil
	}
	for i, text := range d.Command {
		word, ok := text.Literal()
		flag, path, hasValue := strings.Cut(word, "=")
		flag += "="
		if !hasValue || !strings.HasPrefix(word, "-") {
			flag, path = "", word
		}
		switch {
		case !ok, path == "", moved, filepath.IsAbs(path):
		case i == 0 && !isPath(word) && !IsScript(word):
			needsFolder = slices.Contains(projectRunners, word)
		case i == 0:
			d.Command[i] = hosts.Plain(here.absolute(hosts.ExpandHome(word)))
		case isSpelledAsPath(path), (isPath(path) || filepath.Ext(path) != "") && exists(path):
			d.Command[i] = hosts.Plain(flag + here.absolute(path))
		case word == "-m", exists(path), exists("node_modules", ".bin", path):
			needsFolder = true
		}
		if i > 0 {
			previous, _ := d.Command[i-1].Literal()
			flag = strings.TrimSuffix(flag, "=")
			moved = moved || slices.Contains(folderFlags, previous) || slices.Contains(folderFlags, flag)
		}
	}
	if d.Cwd == nil && (needsFolder || hasRelativePath(d.Env)) {
		d.Cwd = hosts.Plain(folder)
	}
	return d
}

// hasRelativePath finds a variable such as DB=./data. It may hold a list of paths, so it is not rewritten.
func hasRelativePath(env map[string]hosts.Text) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(env)), func(text hosts.Text) bool {
		value, _ := text.Literal()
		return isPath(value) && isSpelledAsPath(value)
	})
}

func isSpelledAsPath(word string) bool {
	return word == "." || word == ".." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")
}
