package suite

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/display"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// repeatStep returns the shell line that sends a step again.
func (r *fileRun) repeatStep(t *test, step session.Step) string {
	words := r.session.Line(step)
	if t.answer != nil && t.answer.Kind == yaml.MappingNode {
		words = append(words, "--answer", r.responder.answered().Raw())
	}
	return r.repeat(t, words)
}

// repeatQuestion returns the shell line that asks a step's question again.
func (r *fileRun) repeatQuestion(t *test, question string, allow []string) string {
	words := []string{"mcpry", string(verbAsk), "", question}
	for _, glob := range allow {
		words = append(words, "--allow", glob)
	}
	return r.repeat(t, words)
}

// repeat adds to a command what the file says of its server. The line works in
// the user's folder, and reads from the shell what the file read from the environment.
func (r *fileRun) repeat(t *test, words []string) string {
	const serverWord = 2
	server := r.session.Server
	if t.reply != "" {
		words = append(words, "--reply", r.values.text(t.reply))
	}
	words = append(words, r.serverFlags()...)
	for i, word := range words {
		words[i] = r.secrets.mask(word)
	}
	words[serverWord] = r.maskServer(server.Name)
	line := display.Quote(words)
	for name := range r.values {
		if variable, isEnv := strings.CutPrefix(name, envPrefix); isEnv { // Quote has put it between single quotes
			shell := `"$` + variable + `"`
			line = strings.NewReplacer(" '"+reference(name)+"'", " "+shell, reference(name)+"' ", "'"+shell+" ", reference(name), "'"+shell+"'").Replace(line + " ")
			line = strings.TrimSuffix(line, " ")
		}
	}
	if folder := filepath.Dir(r.file.Path); server.Options.Base != "" && folder != "." && !server.IsDemo() && !servers.IsURL(server.Name.Word) {
		return "(cd " + display.Quote([]string{folder}) + " && " + line + ")"
	}
	return line
}

// maskServer prefers a variable's name to the stars that would hide its value.
func (r *fileRun) maskServer(name servers.Name) string {
	word := name.String()
	if name.Command != nil {
		words := slices.Clone(name.Command)
		for i, masked := range secret.MaskArgs(words) {
			if words[i] = r.secrets.mask(words[i]); words[i] == name.Command[i] {
				words[i] = display.Quote([]string{masked})
			}
		}
		return strings.Join(words, " ")
	}
	if masked := r.secrets.mask(word); masked != word {
		return masked
	}
	return name.Masked()
}

func (r *fileRun) serverFlags() []string {
	options := r.session.Server.Options
	var flags []string
	add := func(flag, value string) {
		if value != "" {
			flags = append(flags, flag, value)
		}
	}
	add("--cwd", options.Cwd)
	add("--config", options.Saved.Config)
	add("--protocol", string(r.session.Options.Revision))
	for _, path := range options.EnvFiles {
		add("--env-file", path)
	}
	for _, variable := range options.Env {
		// What the file says is no secret, but a flag's value may be one under any name.
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(r.runner.Options.Env, variable) && !isSetting(name, value) {
			variable = name + "=" + secret.Masked
		}
		add("-e", variable)
	}
	for name, value := range lastOfEach(options.Headers, ":") {
		shown := secret.Masked
		for variable, secret := range r.values { // as in "Bearer ${env:TOKEN}"
			if scheme, ok := strings.CutSuffix(strings.TrimSpace(value), secret.Text()); ok && strings.HasPrefix(variable, envPrefix) && slices.Contains([]string{"", "Bearer ", "Basic "}, scheme) {
				shown = scheme + reference(variable)
			}
		}
		add("-H", name+": "+shown)
	}
	for _, root := range r.session.Options.Roots {
		add("--root", rootPath(root))
	}
	return flags
}
