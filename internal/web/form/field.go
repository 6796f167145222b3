package form

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// Past these, a field is typed as JSON. A schema may hold itself, or multiply through references.
const (
	maxDepth  = 16
	maxFields = 2000
)

// maxOptions is the most that a menu lists. Any choice can still be typed.
const maxOptions = 1000

// Control is how a field is filled in.
type Control string

// The controls.
const (
	Text     Control = "text" // may take several lines
	Number   Control = "number"
	Password Control = "password"
	Choice   Control = "choice"
	JSON     Control = "json"
	Group    Control = "group" // a field for each property
	List     Control = "list"  // a field for each item
	Union    Control = "union" // a choice of variants, and one field for the one chosen
)

// slot is a place in a form.
type slot struct {
	Key      string
	Name     string
	Required bool
	IsItem   bool
	Schema   schema.Schema

	tag   rawjson.Member // of a variant, which is sent but not shown
	depth int
}

func rootSlot(s schema.Schema) slot { return slot{Key: rootKey, Required: true, Schema: s} }

func (at slot) control() Control {
	s := at.Schema
	kinds := slices.DeleteFunc(s.Types(), func(kind rawjson.Kind) bool { return kind == rawjson.KindNull })
	isOnly := func(kind rawjson.Kind) bool { return len(kinds) == 1 && kinds[0] == kind }
	switch {
	case s.Variants() != nil:
		return Union
	case len(s.Properties()) > 0, at.Key == rootKey: // arguments are an object, whatever the schema says
		return Group
	case len(s.Choices()) > maxOptions:
		return Text
	case s.Choices() != nil, isOnly(rawjson.KindBool):
		return Choice
	case isOnly(rawjson.KindArray):
		return List
	case slices.Contains(kinds, rawjson.KindObject): // as a text, one would be sent in quotes
		return JSON
	case s.Keyword("format").Text() == "password":
		return Password
	case len(kinds) == 0 || slices.Contains(kinds, rawjson.KindString):
		return Text
	}
	return Number
}

func (at slot) property(p schema.Property) slot {
	key := at.Key + "/" + url.QueryEscape(p.Name)
	return slot{Key: key, Name: p.Name, Required: p.Required, Schema: p.Schema, depth: at.depth + 1}
}

func (at slot) item(id string, position int) slot {
	return slot{Key: at.Key + "/" + id, Name: strconv.Itoa(position), IsItem: true,
		Schema: at.Schema.ItemsByPlace()(position), depth: at.depth + 1}
}

// variant gives all variants one key, so that the fields which they share keep their texts.
func (at slot) variant(v schema.Variant) slot {
	return slot{Key: at.Key + "/", Required: true, Schema: v.Schema, tag: v.Tag, depth: at.depth + 1}
}

// Field is a control with its text, or a group of them.
type Field struct {
	slot
	ID        string
	Control   Control
	Input     string // the name under which Text is posted
	Text      string
	Options   []Option
	Fields    []*Field
	IsPresent bool // of a group, which if optional must first be added
	Mistake   string

	parent *Field
	value  rawjson.Value // absent where all is blank
	step   string        // where the parent's value has it
}

// Option is one entry of a Choice or a Union.
type Option struct{ Value, Label string }

// Constraints lists the bounds that the schema sets.
func (f *Field) Constraints() string {
	var rules []string
	for _, m := range f.Schema.Constraints() {
		rules = append(rules, m.Name+" "+m.Value.Text())
	}
	return strings.Join(rules, " · ")
}

// CanSwitch reports whether the field has a control other than JSON.
func (f *Field) CanSwitch() bool { return f.control() != JSON }

// reader lays fields out from a draft's texts.
type reader struct {
	*Draft
	prefix string
	left   int
}

func (d *Draft) reader(prefix string) *reader { return &reader{d, prefix, maxFields} }

func (d *Draft) layOut(s schema.Schema, prefix string) *Field {
	root := d.reader(prefix).read(rootSlot(s))
	root.value = root.value.Or(rawjson.EmptyObject)
	return root
}

func (r *reader) read(at slot) *Field {
	r.left--
	f := &Field{slot: at, ID: r.prefix + at.Key, Control: at.control(), Input: at.Key, Text: r.texts[at.Key]}
	if r.texts[at.Key+isJSON] != "" || r.left < len(at.Schema.Properties()) || at.depth >= maxDepth {
		f.Control = JSON
	}
	switch f.Control {
	case Group:
		r.readGroup(f)
	case List:
		r.readList(f)
	case Union:
		r.readUnion(f)
	case JSON:
		f.Input, f.Text = at.Key+jsonText, r.texts[at.Key+jsonText]
		f.readText(strings.TrimSpace(f.Text), rawjson.Parse)
	case Choice:
		f.listChoices()
		r.left -= len(f.Options) / 10 // ten options weigh about as much as a field
		f.readText(f.Text, at.Schema.Coerce)
	case Number:
		f.readText(strings.TrimSpace(f.Text), at.Schema.Coerce)
	case Text, Password:
		f.readText(f.Text, at.Schema.Coerce)
	}
	return f
}

// readText keeps a text that does not fit as a string, so that a switch to JSON loses nothing.
func (f *Field) readText(text string, parse func(string) (rawjson.Value, error)) {
	if text == "" {
		return
	}
	value, err := parse(text)
	if err != nil {
		value, f.Mistake = rawjson.String(text), err.Error()
	}
	f.value = value.Compact()
}

func (f *Field) listChoices() {
	choices := f.Schema.Choices()
	if choices == nil {
		choices = []schema.Choice{{Value: rawjson.True}, {Value: rawjson.False}}
	}
	texts := schema.ChoiceTexts(choices)
	for i, text := range texts {
		f.Options = append(f.Options, Option{text, strings.TrimSpace(text + "  " + choices[i].Title)})
	}
	if f.Required && len(texts) == 1 {
		f.Text = cmp.Or(f.Text, texts[0])
	}
	if f.Text != "" && !slices.Contains(texts, f.Text) { // it was typed under an earlier schema
		f.Options = append(f.Options, Option{f.Text, f.Text})
	}
}

func (r *reader) add(parent *Field, at slot, step string) rawjson.Value {
	f := r.read(at)
	f.parent, f.step = parent, step
	parent.Fields = append(parent.Fields, f)
	return f.value
}

func (r *reader) readGroup(f *Field) {
	f.IsPresent = f.Required || f.IsItem || r.texts[f.Key+isAdded] != ""
	if !f.IsPresent {
		return
	}
	members := []rawjson.Member{f.tag}
	for _, p := range f.Schema.Properties() {
		if !f.tag.Value.Exists() || p.Name != f.tag.Name {
			members = append(members, rawjson.Field(p.Name, r.add(f, f.property(p), p.Name)))
		}
	}
	f.value = rawjson.Object(members...)
	if f.IsItem && f.find(func(inner *Field) bool { return inner.Text != "" }) == nil {
		f.value = rawjson.Value{}
	}
}

func (r *reader) readList(f *Field) {
	var items []rawjson.Value
	for position, id := range r.idsOf(f.slot) {
		if value := r.add(f, f.item(id, position), strconv.Itoa(len(items))); value.Exists() {
			items = append(items, value)
		} else {
			f.Fields[position].step = ""
		}
	}
	if f.Required || len(items) > 0 {
		f.value = rawjson.Array(items...)
	}
}

func (r *reader) readUnion(f *Field) {
	f.Input, f.Text = f.Key+variant, r.texts[f.Key+variant]
	if f.Required {
		f.Text = cmp.Or(f.Text, "0")
	}
	for i, v := range f.Schema.Variants() {
		f.Options = append(f.Options, Option{strconv.Itoa(i), v.Label})
		if f.Text == strconv.Itoa(i) {
			f.value = r.add(f, f.variant(v), "")
		}
	}
}

// markMistakes puts each of the schema's complaints at the innermost field that it concerns.
func (f *Field) markMistakes() {
	for _, mistake := range f.Schema.Mistakes(f.value) {
		at, rest := f.follow(mistake.Path)
		if len(rest) > 0 {
			mistake.Reason = strings.Join(rest, ".") + ": " + mistake.Reason
		}
		at.Mistake = cmp.Or(at.Mistake, mistake.Reason)
	}
}

func (f *Field) follow(path []string) (_ *Field, rest []string) {
	for _, inner := range f.Fields {
		switch {
		case f.Control == Union:
			return inner.follow(path)
		case len(path) > 0 && inner.step == path[0]:
			return inner.follow(path[1:])
		}
	}
	return f, path
}

// find returns the first field, from this one down, that is wanted.
func (f *Field) find(isWanted func(*Field) bool) *Field {
	if isWanted(f) {
		return f
	}
	for _, inner := range f.Fields {
		if found := inner.find(isWanted); found != nil {
			return found
		}
	}
	return nil
}
