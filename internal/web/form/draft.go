// Package form turns a JSON Schema into the fields of a web form, and what is typed there into JSON.
//
// A Draft holds only texts, each under the key of its place, such as "./lines/2/label". It is read against a
// schema each time, so what was typed outlasts a change of the schema. Package schema types each text and finds
// the mistakes. Any field can be switched to JSON, and one whose value no control could give is shown that way.
package form

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// rootKey starts the key of every field.
const rootKey = "."

// These endings of a key hold a field's shape and not its text.
const (
	jsonText = "#json"
	variant  = "#variant"
	isJSON   = "#is-json"
	isAdded  = "#added" // of an optional object
	itemIDs  = "#items" // an item keeps its ID, and so its texts, when an earlier one is removed
)

// Draft is a form as it has been typed. The zero value is blank, and any goroutine may use it.
type Draft struct {
	mu       sync.Mutex
	texts    map[string]string
	revision int  // counts the changes that typing did not make
	refused  bool // the last submission had mistakes
}

// Form is a draft, laid out for one schema.
type Form struct {
	Root    *Field
	Stamp   string // changes when the form must be drawn again
	Refused bool
}

// Form lays the draft out. The IDs of its controls start with a prefix, since a page may have several forms.
func (d *Draft) Form(s schema.Schema, prefix string) *Form {
	d.mu.Lock()
	defer d.mu.Unlock()
	root := d.layOut(s, prefix)
	if d.refused {
		root.markMistakes()
	}
	return &Form{root, fmt.Sprint(d.revision, crc32.ChecksumIEEE([]byte(s.JSON().Raw()))), d.refused}
}

// Submit returns the draft's value, and whether it fits the schema. If not, the next Form shows why.
func (d *Draft) Submit(s schema.Schema) (_ rawjson.Value, fits bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	root := d.layOut(s, "")
	root.markMistakes()
	fits = root.find(func(f *Field) bool { return f.Mistake != "" }) == nil
	if d.refused || !fits {
		d.revision++
	}
	d.refused = !fits
	return root.value, fits
}

// Typing returns the field that is posted under a name, or nil, and the value of the whole as it stands.
func (d *Draft) Typing(s schema.Schema, input string) (*Field, rawjson.Value) {
	d.mu.Lock()
	defer d.mu.Unlock()
	root := d.layOut(s, "")
	return root.find(func(f *Field) bool { return f.Input == input }), root.value
}

// Fill replaces the draft with a value.
func (d *Draft) Fill(s schema.Schema, value rawjson.Value) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.texts, d.refused = map[string]string{}, false
	d.revision++
	d.fill(rootSlot(s), value.Or(rawjson.EmptyObject))
}

// Take keeps the texts of a posted form, and does what its "change" button says, such as "add ./lines".
func (d *Draft) Take(s schema.Schema, posted url.Values) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.texts == nil {
		d.texts = map[string]string{}
	}
	for key := range posted {
		if strings.HasPrefix(key, rootKey) {
			d.texts[key] = posted.Get(key)
		}
	}
	if change, key, isChange := strings.Cut(posted.Get("change"), " "); isChange {
		d.revision++
		if f := d.layOut(s, "").find(func(f *Field) bool { return f.Key == key }); f != nil {
			d.change(change, f)
		}
	}
}

func (d *Draft) change(change string, f *Field) {
	switch change {
	case "add":
		d.texts[f.Key+isAdded] = "yes"
		if f.Control == List {
			ids, last := d.idsOf(f.slot), -1
			if len(ids) > 0 {
				last, _ = strconv.Atoi(ids[len(ids)-1])
			}
			d.texts[f.Key+itemIDs] = strings.Join(append(ids, strconv.Itoa(last+1)), " ")
		}
	case "remove":
		d.forget(f.Key)
		if list := f.parent; list != nil && list.Control == List {
			isRemoved := func(id string) bool { return list.Key+"/"+id == f.Key }
			d.texts[list.Key+itemIDs] = strings.Join(slices.DeleteFunc(d.idsOf(list.slot), isRemoved), " ")
		}
	case "variant":
		delete(d.texts, f.Key+"/"+isJSON)
	case "switch":
		if f.Control != JSON {
			d.showAsJSON(f.Key, f.value)
		} else if f.Mistake == "" {
			d.fill(f.slot, f.value)
		}
	}
}

func (d *Draft) forget(key string) {
	for held := range d.texts {
		if held == key || strings.HasPrefix(held, key+"/") || strings.HasPrefix(held, key+"#") {
			delete(d.texts, held)
		}
	}
}

func (d *Draft) showAsJSON(key string, value rawjson.Value) {
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(value.Raw()), "", "  ") // an absent value leaves it empty
	d.texts[key+isJSON], d.texts[key+jsonText] = "yes", text.String()
}

// maxFilled is the most items or members that are worth a control each.
const maxFilled = 100

// fill sets the texts that give a value. Where the controls would give another, the field holds it as JSON.
func (d *Draft) fill(at slot, value rawjson.Value) {
	d.forget(at.Key)
	if !value.Exists() {
		return
	}
	if value.Len() <= maxFilled && at.depth < maxDepth {
		d.fillControls(at, value)
	}
	if given := d.reader("").read(at); given.Mistake != "" || !given.value.Equal(value) {
		d.showAsJSON(at.Key, value)
	}
}

func (d *Draft) fillControls(at slot, value rawjson.Value) {
	switch at.control() {
	case Union:
		if i := at.Schema.VariantOf(value); i >= 0 {
			d.texts[at.Key+variant] = strconv.Itoa(i)
			d.fill(at.variant(at.Schema.Variants()[i]), value)
		}
	case Group:
		d.texts[at.Key+isAdded] = "yes"
		for _, p := range at.Schema.Properties() {
			d.fill(at.property(p), value.Get(p.Name))
		}
	case List:
		var ids []string
		for item := range value.Items() {
			id := strconv.Itoa(len(ids))
			d.fill(at.item(id, len(ids)), item)
			ids = append(ids, id)
		}
		d.texts[at.Key+itemIDs] = strings.Join(ids, " ")
	case Choice, Number, Password, Text:
		text := schema.ChoiceTexts([]schema.Choice{{Value: value}})[0]
		isAltered := strings.ContainsAny(text, "\r\x00") || at.control() != Text && strings.Contains(text, "\n")
		if !isAltered { // by a browser
			d.texts[at.Key] = text
		}
	case JSON:
	}
}

// idsOf returns the IDs of a list's items. One that is required starts with as many blank ones as it needs.
func (d *Draft) idsOf(at slot) []string {
	held, isHeld := d.texts[at.Key+itemIDs]
	ids := strings.Fields(held)
	if !isHeld && at.Required {
		const mostAtFirst = 10
		for i := range min(max(at.Schema.Keyword("minItems").Int(), 1), mostAtFirst) {
			ids = append(ids, strconv.FormatInt(i, 10))
		}
	}
	return ids
}
