package web

import (
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpry/internal/display"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// A tree is sent a piece at a time, so that a page never holds more of a value than someone has asked to see.
const (
	nodesAtOnce    = 400
	childrenAtOnce = 100
	levelsAtOnce   = 8
	stringAtFirst  = 1 << 10  // of a string inside a tree
	textAtOnce     = 64 << 10 // of one that stands alone, or was asked for
)

// The values that an address holds, apart from the blocks of a result, which go by their number.
const (
	ofDefinition = "definition"
	ofArguments  = "arguments"
	ofResult     = "result"
	ofStructured = "structured"
	ofRequest    = "request"
	ofReply      = "reply"
)

// place names a part of a value that the page shows.
type place struct {
	address
	Of   string
	Path []string // the position of a child at each level
	From int      // a child's position, or an offset in a string
}

func readPlace(query url.Values) place {
	return place{readAddress(query), query.Get("of"), strings.Fields(query.Get("path")), number(query, "from")}
}

// link returns the place's address under a route.
func (p place) link(route string) string {
	query := p.Query()
	query.Set("of", p.Of)
	query.Set("path", strings.Join(p.Path, " "))
	query.Set("from", strconv.Itoa(p.From))
	return route + "?" + query.Encode()
}

// node is a JSON value, or as much of it as is shown for now.
type node struct {
	Name     string
	Kind     rawjson.Kind
	Text     string // of a scalar; of an object or array, its brackets and size
	Children []node
	IsOpen   bool
	More     string // a link to the rest
	Left     string // how much that is
}

// IsLeaf reports whether there is nothing to unfold.
func (n node) IsLeaf() bool {
	return n.Kind != rawjson.KindObject && n.Kind != rawjson.KindArray || n.Children == nil && n.More == ""
}

// newTree returns the first piece of the part of root that a place names, or nil if there is no such part.
func newTree(root rawjson.Value, at place) *node {
	v := secret.MaskJSON(root)
	for _, position := range at.Path {
		wanted, _ := strconv.Atoi(position)
		parent := v
		v = rawjson.Value{}
		for i, child := range childrenOf(parent) {
			if i == wanted {
				v = child.Value
				break
			}
		}
	}
	if !v.Exists() {
		return nil
	}
	budget := nodesAtOnce
	return new(grow(v, at, 0, &budget))
}

func grow(v rawjson.Value, at place, level int, budget *int) node {
	n := node{Kind: v.Kind()}
	if !v.IsObject() && !v.IsArray() {
		n.fillText(v.Text(), at, level)
		return n
	}
	n.IsOpen = level == 0 || *budget > 0 && level < levelsAtOnce
	count := 0
	for i, child := range childrenOf(v) {
		count++
		if !n.IsOpen || i < at.From || len(n.Children) == childrenAtOnce {
			continue
		}
		*budget--
		below := place{at.address, at.Of, append(slices.Clip(at.Path), strconv.Itoa(i)), 0}
		share := budget
		if child.Name == "_meta" && at.Message != 0 { // it is the same in each message, so it starts folded
			share = new(0)
		}
		inner := grow(child.Value, below, level+1, share)
		inner.Name = display.EscapeLine(shorten(child.Name, 200))
		if v.IsArray() {
			inner.Name = strconv.Itoa(i)
		}
		n.Children = append(n.Children, inner)
	}
	n.Text = "{" + strconv.Itoa(count) + "}"
	if v.IsArray() {
		n.Text = "[" + strconv.Itoa(count) + "]"
	}
	at.From += len(n.Children)
	if at.From < count {
		n.More, n.Left = at.link("part"), strconv.Itoa(count-at.From)
	}
	return n
}

func (n *node) fillText(text string, at place, level int) {
	if n.Kind == rawjson.KindNull {
		text = "null"
	}
	limit := stringAtFirst
	if level == 0 {
		limit = textAtOnce
	}
	start := min(at.From, len(text))
	end := min(start+limit, len(text))
	for end > start && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	n.Text = strings.Clone(display.Escape(text[start:end]))
	if end < len(text) {
		at.From = end
		n.More, n.Left = at.link("part"), display.Size(len(text)-end)
	}
}

// childrenOf yields the members of an object, or the items of an array without names.
func childrenOf(v rawjson.Value) iter.Seq2[int, rawjson.Member] {
	if v.IsObject() {
		return slices.All(v.Members())
	}
	return func(yield func(int, rawjson.Member) bool) {
		i := 0
		for item := range v.Items() {
			if !yield(i, rawjson.Member{Value: item}) {
				return
			}
			i++
		}
	}
}
