package suite

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// links finds the values that a server made up in one step and was given back
// in a later one, such as a new record's id. The next run will make up others,
// so the file saves them.
type links struct {
	offered map[string]*link // by JSON text
	typed   map[string]bool  // texts that the user came up with first
	names   map[string]int   // how many variables have each name, or its numbered forms
}

type link struct {
	text       string
	test       *yaml.Node // the step that gave it
	expression string
	variable   string // once it is used
}

func newLinks() *links {
	return &links{offered: map[string]*link{}, typed: map[string]bool{}, names: map[string]int{}}
}

func isIDName(name string) bool {
	name = strings.TrimSuffix(name, "s")
	lower := strings.ToLower(name)
	return lower == "id" || strings.HasSuffix(lower, "_id") ||
		strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID")
}

// looksMadeUp reports whether text is one word with a digit in it, and too long to recur by chance.
func looksMadeUp(text string) bool {
	return len(text) >= 6 && strings.ContainsAny(text, "0123456789") && !strings.ContainsAny(text, " \n")
}

// offer notes the values in a step's result.
func (l *links) offer(step draftStep, test *yaml.Node) {
	note := func(v rawjson.Value, expression string) {
		if l.offered[v.Raw()] == nil && !l.typed[v.Text()] {
			l.offered[v.Raw()] = &link{text: v.Text(), test: test, expression: expression}
		}
	}
	var walk func(name, path string, v rawjson.Value, depth int)
	walk = func(name, path string, v rawjson.Value, depth int) {
		switch {
		case depth == 0:
		case v.IsObject():
			for _, m := range v.Members() {
				walk(m.Name, path+jqField(m.Name), m.Value, depth-1)
			}
		case v.IsArray():
			for i, item := range itemsOf(v) {
				walk(name, fmt.Sprintf("%s[%d]", path, i), item, depth-1)
			}
		case (v.IsString() || v.Kind() == rawjson.KindNumber) && (isIDName(name) || looksMadeUp(v.Text())):
			note(v, path)
		}
	}
	const deepest, firstText = 8, ".content[0].text"
	if step.verb == session.VerbRaw {
		walk("", "", step.result, deepest)
		return
	}
	walk("", ".structuredContent", step.result.Get("structuredContent"), deepest)
	blocks := itemsOf(step.result.Get("content"))
	if len(blocks) == 0 {
		return
	}
	text := blocks[0].Get("text").Text()
	if parsed, err := rawjson.Parse(text); err == nil && parsed.IsObject() {
		walk("", firstText+" | fromjson | ", parsed, deepest)
		return
	}
	for i, word := range strings.FieldsFunc(text, endsName) {
		if looksMadeUp(word) {
			note(rawjson.String(word), fmt.Sprintf(`[%s | scan("[\\w-]+")][%d]`, firstText, i))
		}
	}
}

// variableFor returns the variable that stands for an argument, or "" for one that the user typed.
func (l *links) variableFor(name string, v rawjson.Value) string {
	if found := l.offered[v.Raw()]; found != nil && (isIDName(name) || looksMadeUp(found.text)) {
		return l.use(found, name).variable
	}
	l.typed[v.Text()] = true
	return ""
}

// inURI returns the link that a resource's URI is, or ends in.
func (l *links) inURI(step draftStep) *link {
	if step.verb != session.VerbRead {
		return nil
	}
	last := step.name[strings.LastIndexAny(step.name, "/:=")+1:]
	found := cmp.Or(l.offered[rawjson.String(step.name).Raw()], l.offered[rawjson.String(last).Raw()], l.offered[last])
	if found != nil {
		return l.use(found, "id")
	}
	return nil
}

// use has the step that gave a value save it.
func (l *links) use(found *link, name string) *link {
	if found.variable != "" {
		return found
	}
	if !isName(name) {
		name = "value"
	}
	found.variable = unique(name, "_", l.names)
	if get(found.test, "save") == nil {
		put(found.test, "save", newMap())
	}
	put(get(found.test, "save"), found.variable, textNode(escapeTemplate(found.expression)))
	return found
}

// unique returns a name, with a number after it if it has been taken, and counts it as taken.
func unique(name, separator string, taken map[string]int) string {
	numbered := name
	for taken[numbered] > 0 {
		taken[name]++
		numbered = fmt.Sprint(name, separator, taken[name])
	}
	taken[numbered]++
	return numbered
}
