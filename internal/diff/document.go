package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// The bounds of one comparison. References can make a small schema cost without end.
const (
	maxDepth     = 500
	maxShapes    = 1000
	baseSteps    = 2000
	stepsPerByte = 20
)

// budget is the work that a comparison may yet do.
type budget struct{ steps, depth int }

func (b *budget) spend(steps int) bool {
	b.steps -= steps
	return b.steps >= 0
}

// descend opens one more level. Call ascend whatever it returns.
func (b *budget) descend() bool {
	b.depth++
	if b.depth > maxDepth {
		b.steps = -1
	}
	return b.spend(1)
}

func (b *budget) ascend() { b.depth-- }

// document is one whole schema. It reads each part when it is first needed.
type document struct {
	*budget
	view  schema.Schema
	root  conjunction
	refs  map[string]*node
	nodes int
}

// node is a schema within a document.
type node struct {
	id        int
	json      rawjson.Value
	shapes    []*shape
	expanding bool
	expanded  bool
}

// conjunction is schemas that must all hold. The empty one allows anything.
type conjunction []*node

func (t conjunction) key() string {
	var key []byte
	for _, n := range t {
		key = append(strconv.AppendInt(key, int64(n.id), 36), ' ')
	}
	return string(key)
}

func (t conjunction) isFalse() bool {
	return slices.ContainsFunc(t, func(n *node) bool { return n.json.Raw() == "false" })
}

func newDocument(root rawjson.Value, b *budget) *document {
	d := &document{budget: b, view: schema.New(root), refs: map[string]*node{}}
	if root.Exists() {
		d.refs["#"] = d.node(d.view.JSON())
		d.root = conjunction{d.refs["#"]}
	}
	return d
}

func (d *document) node(json rawjson.Value) *node {
	if !json.Exists() {
		return nil
	}
	d.nodes++
	return &node{id: d.nodes, json: json}
}

func (d *document) each(list rawjson.Value) []*node {
	var nodes []*node
	for item := range list.Items() {
		nodes = append(nodes, d.node(item))
	}
	return nodes
}

// target returns what a schema's $ref points to, and nil unless that is in the document.
func (d *document) target(json rawjson.Value) *node {
	ref := json.Get("$ref")
	if !ref.IsString() {
		return nil
	}
	if _, known := d.refs[ref.Text()]; !known {
		target, _ := d.view.Resolve(ref.Text())
		d.refs[ref.Text()] = d.node(target.JSON())
	}
	return d.refs[ref.Text()]
}

// followed returns what a conjunction refers to, if it is a reference and nothing more.
func (d *document) followed(t conjunction) conjunction {
	if len(t) != 1 {
		return t
	}
	t[0].json = t[0].json.Indexed()
	if t[0].json.Len() == 1 {
		return conjunction{cmp.Or(d.target(t[0].json), t[0])}
	}
	return t
}

// shapes returns the forms that a value of a conjunction may take. With none, no value fits.
func (d *document) shapes(t conjunction) []*shape {
	if len(t) == 0 {
		return []*shape{{kinds: anything}}
	}
	shapes := d.expand(t[0])
	for _, n := range t[1:] {
		shapes = d.product(shapes, d.expand(n))
	}
	return shapes
}

func (d *document) product(as, bs []*shape) []*shape {
	var shapes []*shape
	for _, a := range as {
		for _, b := range bs {
			if len(shapes) > maxShapes {
				d.steps = -1
			}
			if !d.spend(a.weight() + b.weight()) {
				return nil
			}
			if both := a.and(b); both.kinds != 0 {
				shapes = append(shapes, both)
			}
		}
	}
	return shapes
}

func (d *document) expand(n *node) []*shape {
	if n.expanded {
		return n.shapes
	}
	defer d.ascend()
	if n.expanding { // it is defined as itself, and so means nothing
		d.steps = -1
	}
	if !d.descend() {
		return nil
	}
	n.expanding = true
	n.json = n.json.Indexed()
	switch {
	case n.json.IsObject():
		n.shapes = d.combine(n.json)
	case n.json.Raw() == "true":
		n.shapes = d.shapes(nil)
	case n.json.Raw() != "false":
		n.shapes = []*shape{{kinds: anything, rules: []rule{unknownRule("the schema", n.json)}}}
	}
	n.expanded = true
	return n.shapes
}

// combine joins what a schema says itself to what its $ref, allOf, anyOf and oneOf say.
func (d *document) combine(json rawjson.Value) []*shape {
	own := d.ownShape(json)
	all := conjunction(d.each(json.Get("allOf")))
	switch ref, target := json.Get("$ref"), d.target(json); {
	case target != nil:
		all = append(all, target)
	case !ref.IsString():
	case strings.HasPrefix(ref.Text(), "#"):
		own.rules = append(own.rules, d.contextRule("$ref", ref))
	default:
		own.rules = append(own.rules, unknownRule("$ref", ref))
	}
	var factors [][]*shape
	if len(all) > 0 {
		factors = append(factors, d.shapes(all))
	}
	if branches := d.each(json.Get("anyOf")); branches != nil {
		factors = append(factors, d.union(branches))
	}
	if branches := d.each(json.Get("oneOf")); branches != nil && d.exclusive(own, branches) {
		factors = append(factors, d.union(branches))
	} else if branches != nil { // to widen one branch may shut a value out, which now fits two
		overlapping := rule{name: "oneOf", kinds: anything, schemas: branches, unordered: true}
		if isNullable(json) {
			overlapping.kinds &^= nulls
		}
		own.rules = append(own.rules, overlapping)
	}
	var shapes []*shape
	if own.kinds != 0 {
		shapes = []*shape{own}
	}
	for _, factor := range factors {
		if isNullable(json) {
			factor = append(slices.Clip(factor), &shape{kinds: nulls})
		}
		shapes = d.product(shapes, factor)
	}
	return shapes
}

// union joins the branches that only list values into one, so that a long list of const is an enum.
func (d *document) union(branches []*node) []*shape {
	var shapes []*shape
	list := &shape{listed: true}
	for _, branch := range branches {
		for _, s := range d.expand(branch) {
			if !d.spend(s.weight()) {
				return nil
			}
			if s.isList() {
				list.kinds |= s.kinds
				list.choices = append(list.choices, s.choices...)
				list.notes = append(list.notes, s.notes...)
			} else {
				shapes = append(shapes, s)
			}
		}
	}
	if list.kinds != 0 {
		shapes = append(shapes, list)
	}
	return shapes
}
