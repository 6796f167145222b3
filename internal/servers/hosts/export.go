package hosts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/pretty"

	"mcpry/internal/rawjson"
)

// Snippet is an entry as another host wants it.
type Snippet struct {
	Text string
	File string // where it goes; empty if that is not known
	// Relayed names what the host cannot do, if it starts the server through `mcpry serve`.
	Relayed  string
	Warnings []string // what the user has to mend by hand
}

// Export writes a definition for this host. self is the path of mcpry's program.
func (h *Host) Export(name string, d Definition, self string) (Snippet, error) {
	snippet := Snippet{File: h.mainFile(), Relayed: h.lacks(d)}
	if snippet.Relayed != "" {
		d = d.relayed(self)
	}
	entry, w := h.entry(d)
	snippet.Warnings = w.warnings
	root := rawjson.Object(rawjson.Field(h.keys[0], rawjson.Object(rawjson.Field(name, entry))), rawjson.Field("inputs", listOf(w.inputs)))
	if !isTOML(h.user[0]) {
		snippet.Text = string(pretty.Pretty([]byte(root.Raw())))
		return snippet, nil
	}
	var table any
	if err := root.Decode(&table); err != nil {
		return snippet, err
	}
	text, err := toml.Marshal(table)
	// TOML forbids a second heading for the table that the file may already have.
	snippet.Text = strings.TrimPrefix(string(text), "["+h.keys[0]+"]\n")
	return snippet, err
}

// mainFile returns the user's file that exists, or else the usual one.
func (h *Host) mainFile() string {
	files := h.userFiles()
	if len(files) == 0 {
		return ""
	}
	// A file whose servers lie under another key is no place for the snippet.
	return files[max(0, slices.IndexFunc(files, func(path string) bool {
		doc, _ := readDocument(path)
		return get(doc.root, h.keys[0]).Exists()
	}))]
}

// lacks names what a definition needs and the host's file has no field for.
func (h *Host) lacks(d Definition) string {
	switch s := h.style; {
	case d.URL != nil && s.localOnly:
		return "a URL"
	case d.SSE && s.byName:
		return "HTTP+SSE"
	case d.Cwd != nil && !s.cwd:
		return "a working folder"
	case len(d.EnvFiles) > 1, len(d.EnvFiles) == 1 && !s.envFile:
		return "files of variables"
	}
	return ""
}

// relayed returns the definition that has mcpry start or reach this server.
func (d Definition) relayed(self string) Definition {
	command := []Text{Plain(self), Plain("serve")}
	flag := func(name string, value Text) { command = append(command, Plain(name), value) }
	if d.Cwd != nil {
		flag("--cwd", d.Cwd)
	}
	for _, file := range d.EnvFiles {
		flag("--env-file", file)
	}
	for _, name := range sortedNames(d.Env) { // or a file's value would win, and a model key be withheld
		flag("-e", Plain(name))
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
	if d.URL != nil {
		return Definition{Command: append(command, d.URL)}
	}
	return Definition{Command: slices.Concat(command, []Text{Plain("--")}, d.Command), Env: d.Env}
}

// writer writes one entry, and gathers what must be said beside it.
type writer struct {
	host     *Host
	members  []rawjson.Member
	inputs   []rawjson.Value
	warnings []string
}

func (h *Host) entry(d Definition) (rawjson.Value, *writer) {
	w := &writer{host: h}
	if d.URL != nil {
		w.remote(d)
	} else {
		w.local(d)
	}
	return rawjson.Object(w.members...), w
}

func (w *writer) local(d Definition) {
	s := w.host.style
	w.put("type", optional(s.stdio))
	if s.oneList {
		w.put("command", w.list("the command", d.Command))
	} else {
		w.put("command", w.text("the command", d.Command[0]))
		w.put("args", w.list("an argument", d.Command[1:]))
	}
	if d.Cwd != nil {
		w.put("cwd", w.text("the folder", d.Cwd))
	}
	if len(d.EnvFiles) == 1 {
		w.put("envFile", w.text("envFile", d.EnvFiles[0]))
	} else {
		w.put("envFile", w.list("envFile", d.EnvFiles))
	}
	var values []rawjson.Member
	var passed []rawjson.Value
	for _, name := range sortedNames(d.Env) {
		if s.byName && sameText(d.Env[name], Reference(name)) {
			passed = append(passed, rawjson.String(name))
		} else {
			values = append(values, rawjson.Field(name, w.text(name, d.Env[name])))
		}
	}
	w.put("env_vars", listOf(passed))
	w.put(cmp.Or(s.env, "env"), objectOf(values))
}

func (w *writer) remote(d Definition) {
	s := w.host.style
	transport, field := s.http, s.url
	if d.SSE {
		transport, field = s.sse, cmp.Or(s.sseURL, s.url)
	}
	w.put("type", optional(transport))
	w.put(cmp.Or(field, "url"), w.text("the URL", d.URL))
	var values, byName []rawjson.Member
	for _, name := range sortedNames(d.Headers) {
		value, variable := d.Headers[name], ""
		if len(value) > 0 {
			variable = value[len(value)-1].Value
		}
		switch {
		case s.byName && strings.EqualFold(name, "Authorization") && sameText(value, bearer(variable)):
			w.put(bearerField, rawjson.String(variable))
		case s.byName && sameText(value, Reference(variable)):
			byName = append(byName, rawjson.Field(name, rawjson.String(variable)))
		default:
			values = append(values, rawjson.Field(name, w.text("the header "+name, value)))
		}
	}
	w.put("env_http_headers", objectOf(byName))
	w.put(cmp.Or(s.headers, "headers"), objectOf(values))
}

func (w *writer) put(name string, value rawjson.Value) {
	w.members = append(w.members, rawjson.Field(name, value))
}

// text spells a text, and warns where the host would read it as another.
func (w *writer) text(where string, t Text) rawjson.Value {
	n := w.host.notation
	spelt := n.spell(t)
	references := slices.DeleteFunc(slices.Clone(t), func(part Part) bool { return part.Kind == Literal })
	switch {
	case sameText(reader{notation: n}.parse(spelt), t):
	case len(references) == 0:
		w.warnings = append(w.warnings, fmt.Sprintf("%s would take some of %s for a variable", w.host.Name, where))
	default:
		w.warnings = append(w.warnings, fmt.Sprintf("%s cannot fill in %s; write the value into %s", w.host.Name, references[0].masked(), where))
	}
	for _, part := range references {
		if part.Kind == Input && n.has(inputColon) && w.host.Name != ownHost {
			w.declare(part)
		}
	}
	return rawjson.String(spelt)
}

func (w *writer) declare(part Part) {
	input := rawjson.From(struct {
		Type        string  `json:"type"`
		ID          string  `json:"id"`
		Description string  `json:"description"`
		Password    bool    `json:"password"`
		Default     *string `json:"default,omitzero"`
	}{"promptString", part.Value, cmp.Or(part.Question, part.Value), !part.Open, part.Default})
	if !slices.ContainsFunc(w.inputs, input.Equal) {
		w.inputs = append(w.inputs, input)
	}
}

func (w *writer) list(where string, texts []Text) rawjson.Value {
	items := make([]rawjson.Value, len(texts))
	for i, t := range texts {
		items[i] = w.text(where, t)
	}
	return listOf(items)
}

func sameText(a, b Text) bool {
	return slices.EqualFunc(a, b, func(p, q Part) bool { return p.Kind == q.Kind && p.Value == q.Value })
}

// These three return an absent value in place of an empty one.

func optional(text string) rawjson.Value {
	if text == "" {
		return rawjson.Value{}
	}
	return rawjson.String(text)
}

func listOf(items []rawjson.Value) rawjson.Value {
	if len(items) == 0 {
		return rawjson.Value{}
	}
	return rawjson.Array(items...)
}

func objectOf(members []rawjson.Member) rawjson.Value {
	if len(members) == 0 {
		return rawjson.Value{}
	}
	return rawjson.Object(members...)
}
