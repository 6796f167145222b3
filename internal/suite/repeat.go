package suite

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// repeatLine returns the shell line for a test's verb and arguments, with all that the file and the flags say of
// its server. The line works in the user's folder, and reads from the shell the secrets of the environment.
func (r *fileRun) repeatLine(t *test, verb string, arguments ...string) string {
	server := r.session.Server
	if filled := r.filled(t); filled.Exists() {
		if t.answer == nil { // what a flag gave is in no file, and this line lands in CI's log
			filled = storable("", filled)
		}
		arguments = append(arguments, "--answer", filled.Raw())
	}
	if reply := cmp.Or(r.values.text(t.reply), r.session.Options.Presets.Reply); reply != "" {
		arguments = append(arguments, "--reply", reply)
	}
	words := []string{"mcpry", verb, withShellVariables(maskServer(server.Name))}
	for _, word := range append(arguments, r.serverFlags()...) {
		if masked := secret.Mask(word); masked != word {
			words = append(words, withShellVariables(masked))
		} else {
			words = append(words, quote(word))
		}
	}
	if listens(server) {
		words = append(words, "--url", withShellVariables(maskServer(servers.Name{Word: server.Options.URL})))
	}
	for name, value := range lastOfEach(server.Options.Headers, ":") {
		words = append(words, "-H", withShellVariables(name+": "+r.maskHeader(strings.TrimSpace(value))))
	}
	line := strings.Join(words, " ")
	folder := filepath.Dir(r.file.Path)
	if server.Options.Base != "" && folder != "." && !server.IsDemo() && !servers.IsURL(server.Name.Word) {
		return "(cd " + quote(folder) + " && " + line + ")"
	}
	return line
}

func quote(word string) string { return display.Quote([]string{word}) }

// withShellVariables quotes a masked word, and turns each ${env:NAME} in it into the shell's "$NAME".
func withShellVariables(word string) string {
	before, rest, _ := strings.Cut(word, "${"+envPrefix)
	name, after, found := strings.Cut(rest, "}")
	if !found || !isName(name) {
		return quote(word)
	}
	quoted := `"$` + name + `"`
	if before != "" {
		quoted = quote(before) + quoted
	}
	if after != "" {
		quoted += withShellVariables(after)
	}
	return quoted
}

// maskServer prefers a variable's name to the stars that would hide its value.
func maskServer(name servers.Name) string {
	named := func(word, otherwise string) string {
		if masked := secret.Mask(word); strings.Contains(masked, "${"+envPrefix) {
			return masked
		}
		return otherwise
	}
	if name.Command == nil {
		return named(name.Word, name.Masked())
	}
	words := secret.MaskArgs(name.Command)
	for i, masked := range words {
		words[i] = named(name.Command[i], quote(masked))
	}
	return strings.Join(words, " ")
}

// maskHeader hides a header's value, unless it can be given as in "Bearer ${env:TOKEN}".
func (r *fileRun) maskHeader(value string) string {
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		scheme, ok := strings.CutSuffix(value, r.values[name].Text())
		if ok && strings.HasPrefix(name, envPrefix) && slices.Contains([]string{"", "Bearer ", "Basic "}, scheme) {
			return scheme + reference(name)
		}
	}
	return secret.Masked
}

// serverFlags returns the flags that reach the server as the file did, but for its headers.
func (r *fileRun) serverFlags() (flags []string) {
	options := r.session.Server.Options
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, flag, value)
			}
		}
	}
	add("--cwd", options.Cwd)
	add("--config", options.Saved.Config)
	add("--protocol", string(r.session.Options.Revision))
	add("--env-file", options.EnvFiles...)
	for _, variable := range options.Env {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(r.runner.Options.Env, variable) && !isNeverSecret(name, value) {
			variable = name + "=" + secret.Masked
		}
		add("-e", variable)
	}
	for _, root := range r.session.Options.Roots {
		add("--root", rootPath(root))
	}
	add("--only", options.Tools.Only...)
	add("--hide", options.Tools.Hide...)
	if options.Tools.ReadOnly {
		flags = append(flags, "--read-only")
	}
	if options.AllTools {
		flags = append(flags, "--all-tools")
	}
	return flags
}

// isNeverSecret picks the settings that are numbers, switches or paths. A repeat line lands in CI's log, where a
// value from a flag may be a passphrase of plain words, under any name.
func isNeverSecret(name, value string) bool {
	_, notNumber := strconv.Atoi(value)
	return secret.IsSetting(name, value) && (notNumber == nil || secret.IsSetting("secret", value))
}

func rootPath(root session.Root) string {
	address, err := url.Parse(root.URI)
	if err != nil {
		return root.URI
	}
	if path := strings.TrimPrefix(address.Path, "/"); filepath.VolumeName(path) != "" {
		return path
	}
	return address.Path
}
