package hosts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"mcpry/internal/rawjson"
)

// writer writes one entry, and gathers what must be said beside it.
type writer struct {
	host     *Host
	notation notation
	members  []rawjson.Member
	inputs   []rawjson.Value
	warnings []string
}

// entry writes a definition in which the host lacks nothing.
func (h *Host) entry(name string, d Definition) (rawjson.Value, *writer) {
	w := &writer{host: h, notation: h.notation}
	if h.Name == goose {
		w.put("enabled", rawjson.From(true))
		w.put("name", rawjson.String(name))
		w.put("description", rawjson.String(""))
	}
	switch {
	case d.Members != nil:
		w.put("members", rawjson.From(d.Members))
	case d.URL != nil:
		w.remote(d)
	default:
		w.local(d)
	}
	w.tools(d)
	w.timeouts(d)
	return rawjson.Object(w.members...), w
}

func (w *writer) local(d Definition) {
	s := w.host.style
	if w.notation.has(remoteOnly) {
		w.notation = 0
	}
	w.put("type", optional(s.stdio))
	if s.oneList {
		w.put("command", w.list("the command", d.Command))
	} else {
		w.put(cmp.Or(s.command, "command"), w.text("the command", d.Command[0]))
		args := w.list("an argument", d.Command[1:])
		if s.needsArgs {
			args = args.Or(rawjson.Array())
		}
		w.put("args", args)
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
	var passed, required []string
	for _, name := range sortedNames(d.Env) {
		switch value := d.Env[name]; {
		case sameText(value, Reference(name)) && w.takesByName(value):
			passed = append(passed, name)
		case sameText(value, Reference(name)) && w.host.Name == goose:
			required = append(required, name)
		default:
			values = append(values, rawjson.Field(name, w.text(name, value)))
		}
	}
	w.put("env_vars", namesOf(passed))
	w.put("env_keys", namesOf(required))
	w.put(cmp.Or(s.env, "env"), objectOf(values))
}

// takesByName reports whether a lone reference goes into one of Codex's fields, which pass over a variable
// that is not set. mcpry's own list has no other way to say that.
func (w *writer) takesByName(reference Text) bool {
	return w.host.style.byName || w.host.Name == ownHost && reference[0].IfUnset == LeaveOut
}

func (w *writer) remote(d Definition) {
	s := w.host.style
	if d.SSE {
		w.put("type", optional(s.sse))
	} else {
		w.put("type", optional(s.http))
	}
	w.put(cmp.Or(s.url, "url"), w.text("the URL", d.URL))
	references := d.URL.references()
	var values, byName []rawjson.Member
	for _, name := range sortedNames(d.Headers) {
		value := d.Headers[name]
		references = append(references, value.references()...)
		var variable string
		if len(value) > 0 {
			variable = value[len(value)-1].Value
		}
		switch {
		case s.byName && strings.EqualFold(name, "Authorization") && sameText(value, bearer(variable)):
			w.put(bearerField, rawjson.String(variable))
		case sameText(value, Reference(variable)) && w.takesByName(value):
			byName = append(byName, rawjson.Field(name, rawjson.String(variable)))
		default:
			values = append(values, rawjson.Field(name, w.text("the header "+name, value)))
		}
	}
	w.put("env_http_headers", objectOf(byName))
	w.put(cmp.Or(s.headers, "headers"), objectOf(values))
	w.put("oauth", w.oauth(d.OAuth))
	if w.host.Name == goose { // which fills in only the variables that the entry names
		var names []string
		for _, part := range references {
			if part.Kind == Variable && !slices.Contains(names, part.Value) {
				names = append(names, part.Value)
			}
		}
		w.put("env_keys", namesOf(names))
	}
}

func (w *writer) tools(d Definition) {
	switch {
	case d.Tools.IsZero() && w.host.Name == copilot: // which requires the field
		w.put("tools", namesOf([]string{"*"}))
	case d.Tools.IsZero():
	case w.host.Name == ownHost:
		// A program that knows nothing of this filter, such as an older mcpry, would offer every tool.
		// One level down, it finds no server, and refuses the entry.
		w.members = []rawjson.Member{rawjson.Field("transport", rawjson.Object(w.members...))}
		w.put("tools", rawjson.From(d.Tools))
	default:
		members, _ := w.host.tools.fields(d.Tools, true)
		w.members = append(w.members, members...)
	}
}

func (w *writer) timeouts(d Definition) {
	t := d.Timeouts
	put := func(field string, d, unit time.Duration) {
		if d > 0 {
			w.put(field, rawjson.Int(int64(math.Ceil(float64(d)/float64(unit)))))
		}
	}
	if unit := w.host.style.timeoutUnit; unit > 0 {
		put("timeout", t.Request, unit)
	} else if w.host.Name == ownHost || w.host.Name == codex {
		put(requestTimeoutField, t.Request, time.Second)
		put(startTimeoutField, t.Start, time.Second)
	}
	if d.Keep {
		w.put("keep", rawjson.From(true))
		put(idleTimeoutField, t.Idle, time.Second)
	}
}

func (w *writer) warn(format string, args ...any) {
	w.warnings = append(w.warnings, w.host.Name+" "+fmt.Sprintf(format, args...))
}

func (w *writer) put(name string, value rawjson.Value) {
	w.members = append(w.members, rawjson.Field(name, value))
}

// text spells a text, and warns where the host would read it as another.
func (w *writer) text(where string, t Text) rawjson.Value {
	n := w.notation
	spelt := n.spell(t)
	references := t.references()
	switch {
	case sameText(reader{notation: n}.parse(spelt), t):
	case len(references) == 0:
		w.warn("would take some of %s for a variable", where)
	default:
		w.warn("cannot fill in %s; write the value into %s", references[0].masked(), where)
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

// These return an absent value in place of an empty one.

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

func namesOf(names []string) rawjson.Value {
	if len(names) == 0 {
		return rawjson.Value{}
	}
	return rawjson.From(names)
}

func objectOf(members []rawjson.Member) rawjson.Value {
	if len(members) == 0 {
		return rawjson.Value{}
	}
	return rawjson.Object(members...)
}
