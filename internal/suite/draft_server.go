package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v4"

	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/session"
	"mcpry/internal/sys/paths"
)

// draftWriter turns a draft into YAML for a file in one folder.
type draftWriter struct {
	folder string
	vault  *vault
}

// header returns the keys that say how the session's server is reached.
func (w *draftWriter) header(s *session.Session) *yaml.Node {
	options := s.Server.Options
	under := func(path string) *yaml.Node {
		return textNode(escapeTemplate(w.relative(paths.Under(options.Base, path))))
	}
	header := newMap()
	put(header, "version", plainNode(strconv.Itoa(formatVersion)))
	put(header, "server", w.server(s.Server))
	if listens(s.Server) {
		put(header, "url", textNode(w.hideIn(options.URL, secret.MaskURL(options.URL), "url")))
	}
	entry, _ := options.FindSaved(s.Server.Name.Word) // it has been found once already
	runsHere := s.Server.Command != nil && entry == nil && !s.Server.IsDemo()
	if cwd := under(options.Cwd); options.Cwd != "" || cwd.Value != "." && runsHere {
		put(header, "cwd", cwd)
	}
	// From another folder, the name might not be found.
	if entry != nil && (options.Saved.Config != "" || entry.Scope == hosts.Project) {
		put(header, "config", under(entry.File))
	}
	if options.AllTools {
		put(header, "all-tools", plainNode("true"))
	}
	if revision := s.Options.Revision; revision != "" {
		put(header, "protocol", textNode(string(revision)))
	}
	env, headers, files, roots := newMap(), newMap(), flowList(), flowList()
	for name, value := range lastOfEach(options.Env, "=") {
		if secret.IsSetting(name, value) {
			put(env, name, textNode(escapeTemplate(value)))
		} else {
			put(env, name, textNode(w.vault.hide(name, value)))
		}
	}
	for name, value := range lastOfEach(options.Headers, ":") {
		put(headers, name, textNode(w.vault.hide(variableName(name), strings.TrimSpace(value))))
	}
	for _, file := range options.EnvFiles {
		files.Content = append(files.Content, under(file))
	}
	for _, root := range s.Options.Roots {
		roots.Content = append(roots.Content, under(rootPath(root)))
	}
	put(header, "env-file", unlessEmpty(files))
	put(header, "env", unlessEmpty(env))
	put(header, "headers", unlessEmpty(headers))
	put(header, "roots", unlessEmpty(roots))
	return header
}

// server names the target from the file's folder, without credentials.
func (w *draftWriter) server(t *servers.Server) *yaml.Node {
	word, words := t.Name.Word, slices.Clone(t.Name.Command)
	isFile := func(word string) bool {
		info, err := os.Stat(paths.Under(t.Options.Base, word))
		return err == nil && !info.IsDir() && strings.ContainsAny(word, "./"+string(filepath.Separator))
	}
	if servers.IsURL(word) {
		return textNode(w.hideIn(word, secret.MaskURL(word), "url"))
	}
	if words == nil {
		words = []string{word}
		if split, err := shellquote.Split(word); err == nil && len(split) > 0 && !isFile(word) {
			words = split
		}
	}
	if isFile(words[0]) {
		isAbsolute := filepath.IsAbs(words[0])
		path := w.relative(paths.Under(t.Options.Base, words[0]))
		if !strings.Contains(path, "/") {
			path = "./" + path
		}
		if !isAbsolute || !strings.HasPrefix(path, "../") {
			words[0] = path
		}
	}
	if len(words) == 1 && t.Name.Command == nil {
		return textNode(escapeTemplate(words[0]))
	}
	list, label := flowList(), ""
	for i, masked := range secret.MaskArgs(words) {
		list.Content = append(list.Content, textNode(w.hideIn(words[i], masked, label)))
		label = masked
	}
	return list
}

// hideIn hides all of a word from the first part that its masked form lacks.
func (w *draftWriter) hideIn(word, masked, label string) string {
	open, _, isMasked := strings.Cut(masked, secret.Masked)
	if !isMasked || masked == word {
		return escapeTemplate(word)
	}
	if !strings.HasPrefix(word, open) || strings.HasSuffix(open, "//") {
		open, label = "", "url"
	} else if open != "" {
		label = open[strings.LastIndexAny(open, "?& ")+1:]
	}
	return beforeVariable(escapeTemplate(open)) + w.vault.hide(variableName(label), word[len(open):])
}

// relative returns a path as the file must spell it.
func (w *draftWriter) relative(path string) string {
	// The last part may be a link that matters, as a virtual environment's python does.
	path, _ = filepath.Abs(path)
	path = filepath.Join(paths.Real(filepath.Dir(path)), filepath.Base(path))
	if relative, err := filepath.Rel(w.folder, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}
