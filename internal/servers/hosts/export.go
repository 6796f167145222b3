package hosts

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/pretty"
	"go.yaml.in/yaml/v4"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/paths"
)

// Snippet is an entry as another host wants it.
type Snippet struct {
	Host string `json:"host"`
	Text string `json:"text"`
	File string `json:"file,omitzero"` // where it goes; empty if that is not known
	// Relayed names what the host cannot do, if it starts the server through `mcpry serve`.
	Relayed  string   `json:"relayed,omitzero"`
	Warnings []string `json:"-"` // what the user has to mend by hand
}

// Export writes an entry for this host. self is the path of mcpry's program.
func (h *Host) Export(e Entry, self string) (Snippet, error) {
	snippet := Snippet{Host: h.Name, File: h.mainFile(), Relayed: h.lacks(e)}
	d := e.Definition
	var err error
	if snippet.Relayed != "" {
		d, err = d.relayed(self)
		if err != nil {
			return snippet, err
		}
	}
	entry, w := h.entry(e.ShortName, d)
	snippet.Warnings = w.warnings
	snippet.Text, err = h.encode(rawjson.Object(
		rawjson.Field(h.keys[0], rawjson.Object(rawjson.Field(e.ShortName, entry))),
		rawjson.Field("inputs", listOf(w.inputs))))
	return snippet, err
}

// encode writes JSON in the language of the host's file.
func (h *Host) encode(root rawjson.Value) (string, error) {
	file := h.files.user[0]
	if !isTOML(file) && !paths.IsYAML(file) {
		return string(pretty.Pretty([]byte(root.Raw()))), nil
	}
	var table any
	if err := root.Decode(&table); err != nil {
		return "", err
	}
	if paths.IsYAML(file) {
		text, err := yaml.Dump(table, yaml.WithIndent(2))
		return string(text), err
	}
	text, err := toml.Marshal(table)
	// TOML forbids a second heading for the table that the file may already have.
	return strings.TrimPrefix(string(text), "["+h.keys[0]+"]\n"), err
}

// mainFile returns the user's file that exists, or else the usual one.
func (h *Host) mainFile() string {
	files := expandPaths(h.files.user...)
	if len(files) == 0 {
		return ""
	}
	// A file whose servers lie under another key is no place for the snippet.
	return files[max(0, slices.IndexFunc(files, func(path string) bool {
		doc, _ := readDocument(path)
		return get(doc.root, h.keys[0]).Exists()
	}))]
}

// lacks names what an entry needs and the host's file has no field for.
func (h *Host) lacks(e Entry) string {
	_, hasToolList := h.tools.fields(e.Tools, !e.IsOwn())
	switch s := h.style; {
	case e.URL != nil && s.localOnly:
		return "a URL"
	case e.SSE && s.noSSE:
		return "HTTP+SSE"
	case e.Cwd != nil && !s.cwd:
		return "a working folder"
	case len(e.EnvFiles) > 1, len(e.EnvFiles) == 1 && !s.envFile:
		return "files of variables"
	case !hasToolList && h.Name != ownHost:
		return "this filter of tools"
	case !s.oauth.holds(e.OAuth):
		return "these login settings"
	}
	return ""
}

// relayed returns the definition that has mcpry start or reach this server.
func (d Definition) relayed(self string) (Definition, error) {
	toolFlags, err := filterFlags(d.Tools)
	relay := Definition{Command: []Text{Plain(self), Plain("serve")}, Env: d.Env, Timeouts: d.Timeouts}
	for _, word := range toolFlags {
		relay.Command = append(relay.Command, Plain(word))
	}
	flag := func(name string, value Text) {
		if value != nil {
			relay.Command = append(relay.Command, Plain(name), value)
		}
	}
	flag("--cwd", d.Cwd)
	for _, file := range d.EnvFiles {
		flag("--env-file", file)
	}
	for _, name := range sortedNames(d.Env) { // or a file's value would win, and a model key be withheld
		if value := d.Env[name]; len(value) == 0 || value[0].IfUnset != LeaveOut {
			flag("-e", Plain(name))
		}
	}
	for _, name := range sortedNames(d.Headers) {
		line := Plain(name + ": ")
		for _, part := range d.Headers[name] {
			line = line.with(part)
		}
		flag("-H", line)
	}
	if d.SSE {
		flag("--transport", Plain("sse"))
	}
	flag("--client-id", d.OAuth.ClientID)
	flag("--redirect-uri", d.OAuth.RedirectURI)
	for _, scope := range d.OAuth.Scopes {
		flag("--scope", Plain(scope))
	}
	if d.OAuth.ClientSecret != nil {
		relay.Env = map[string]Text{auth.SecretVariable: d.OAuth.ClientSecret}
	}
	if d.URL != nil {
		relay.Command = append(relay.Command, d.URL)
	} else {
		relay.Command = slices.Concat(relay.Command, []Text{Plain("--")}, d.Command)
	}
	return relay, err
}

// filterFlags returns the flags that say the same as the rules.
func filterFlags(rules filter.Rules) (words []string, _ error) {
	if rules.Only != nil && len(rules.Only) == 0 {
		return []string{"--hide", "*"}, nil
	}
	for i, glob := range slices.Concat(rules.Only, rules.Hide) {
		if glob == "" || glob != strings.TrimSpace(glob) || strings.Contains(glob, ",") {
			return nil, fault.Usage.Errorf("no flag can say %q, so the filter of tools cannot be exported", glob).
				WithHint("have the host run: mcpry serve NAME")
		}
		if i < len(rules.Only) {
			words = append(words, "--only", glob)
		} else {
			words = append(words, "--hide", glob)
		}
	}
	if rules.ReadOnly {
		words = append(words, "--read-only")
	}
	return words, nil
}
