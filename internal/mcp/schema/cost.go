package schema

import (
	"errors"
	"fmt"
	"strconv"

	"mcpry/internal/rawjson"
)

// References can make a small schema cost without bound, and the library that
// validates cannot be stopped. So its work is measured before it is asked for.
const (
	maxNesting   = 200     // the library decodes each level anew
	maxExpansion = 10000   // subschemas applied to one value
	baseWork     = 1 << 19 // steps, for a value of no size
	stepBytes    = 64      // the bytes of a value, or of a message, that count for a step
)

// ErrTooCostly means that a schema loops or multiplies past the limits above.
var ErrTooCostly = errors.New("its references loop or multiply, or it nests too deeply")

var errLoops = fmt.Errorf("%w", ErrTooCostly)

// graph is a schema with its references followed, by where its subschemas apply.
type graph struct {
	here                  []*graph // to the same value
	everyItem, everyField []*graph
	otherFields           []*graph
	items, fields         map[string][]*graph // by index, and by name

	expansion int // of here, all the way down; -1 while it is being measured
}

// newGraph returns the graph of a whole schema, or nil for one without references.
func newGraph(s Schema) (*graph, error) {
	b := &grapher{targets: map[string]*graph{}}
	root := b.target(s)
	for i := 0; i < len(b.queue); i++ { // not by recursion, since a chain of references may be long
		if err := b.fill(b.targets[b.queue[i].node.Raw()], b.queue[i], 0); err != nil {
			return nil, err
		}
	}
	if len(b.referring) == 0 {
		return nil, nil
	}
	for _, g := range b.referring {
		if err := g.expand(0); err != nil {
			return nil, err
		}
	}
	return root, nil
}

type grapher struct {
	targets   map[string]*graph // by their text
	queue     []Schema
	referring []*graph
}

func (b *grapher) target(s Schema) *graph {
	if b.targets[s.node.Raw()] == nil {
		b.targets[s.node.Raw()], b.queue = &graph{}, append(b.queue, s)
	}
	return b.targets[s.node.Raw()]
}

func (b *grapher) fill(g *graph, s Schema, depth int) error {
	if depth > maxNesting {
		return ErrTooCostly
	}
	if s.node.Get("$dynamicRef").IsString() {
		return errors.New("$dynamicRef is not supported")
	}
	if ref := s.node.Get("$ref"); ref.IsString() {
		target, ok := s.Resolve(ref.Text())
		if !ok {
			return fmt.Errorf("$ref %q is not a pointer into this schema", ref.Text())
		}
		g.here, b.referring = append(g.here, b.target(target)), append(b.referring, g)
	}
	for child := range s.Children() {
		if inner := g.add(child); inner != nil {
			if err := b.fill(inner, child.Schema, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// add returns the empty graph of a child, or nil if it applies only through references.
func (g *graph) add(child Child) *graph {
	inner := &graph{}
	named := func(m map[string][]*graph) map[string][]*graph {
		if m == nil {
			m = map[string][]*graph{}
		}
		m[child.Name] = append(m[child.Name], inner)
		return m
	}
	switch keyword := child.Keyword; {
	case keyword == "$defs", keyword == "definitions", keyword == "contentSchema":
		return nil
	case child.InPlace():
		g.here = append(g.here, inner)
	case keyword == "properties":
		g.fields = named(g.fields)
	case keyword == "additionalProperties":
		g.otherFields = append(g.otherFields, inner)
	case keyword == "patternProperties", keyword == "unevaluatedProperties", keyword == "propertyNames":
		g.everyField = append(g.everyField, inner)
	case child.Name != "":
		g.items = named(g.items)
	default:
		g.everyItem = append(g.everyItem, inner)
	}
	return inner
}

// expand counts the subschemas that g applies to the very value that it is given.
func (g *graph) expand(depth int) error {
	if g.expansion < 0 {
		return errLoops
	}
	if g.expansion > 0 {
		return nil
	}
	total := 1
	g.expansion = -1
	for _, inner := range g.here {
		if depth > maxExpansion {
			return ErrTooCostly
		}
		if err := inner.expand(depth + 1); err != nil {
			return err
		}
		if total += inner.expansion; total > maxExpansion {
			return ErrTooCostly
		}
	}
	g.expansion = total
	return nil
}

// affords reports whether validating a value takes time and memory in proportion to it.
// A recursive schema may multiply at each level of the value, though at none by much.
func (g *graph) affords(value rawjson.Value) bool {
	size := len(value.Raw())
	m := meter{steps: baseWork + 16*size, room: baseWork + size/4}
	m.apply(g, value, 1)
	return m.steps >= 0
}

// meter is what a validation may yet cost.
type meter struct{ steps, room int }

// apply returns the size of the longest message that g could give: the library
// quotes each failed alternative with the value, and copies that at each level.
func (m *meter) apply(g *graph, value rawjson.Value, depth int) (message int) {
	weight := len(value.Raw()) / stepBytes
	if m.steps -= 1 + weight; m.steps < 0 {
		return 0
	}
	value = value.Indexed()
	within := func(part rawjson.Value, groups ...[]*graph) {
		for _, group := range groups {
			for _, inner := range group {
				message = max(message, m.apply(inner, part, depth+1))
			}
		}
	}
	index := 0
	for item := range value.Items() {
		within(item, g.everyItem, g.items[strconv.Itoa(index)])
		index++
	}
	for _, field := range value.Members() {
		if named := g.fields[field.Name]; named != nil {
			within(field.Value, g.everyField, named)
		} else {
			within(field.Value, g.everyField, g.otherFields)
		}
	}
	for _, inner := range g.here {
		message += m.apply(inner, value, depth+1)
	}
	if message += 1 + weight*max(len(g.here)-1, 0); message*depth > m.room {
		m.steps = -1
	}
	return message
}

// Multiplies reports whether a whole schema is too costly to validate with, though it has no loop.
func (s Schema) Multiplies() bool {
	_, err := newGraph(s)
	return errors.Is(err, ErrTooCostly) && !errors.Is(err, errLoops)
}

// Loops reports whether references lead from s back to s's own value without
// stepping into it, so that no validator could finish. done remembers the
// references of one document from call to call, so each loop shows once.
func (s Schema) Loops(done map[string]bool) bool {
	if ref := s.node.Get("$ref"); ref.IsString() {
		finished, seen := done[ref.Text()]
		if seen && !finished {
			return true
		}
		if !seen {
			done[ref.Text()] = false
			target, _ := s.Resolve(ref.Text())
			loops := target.Loops(done)
			if done[ref.Text()] = true; loops {
				return true
			}
		}
	}
	for child := range s.Children() {
		if child.InPlace() && child.Loops(done) {
			return true
		}
	}
	return false
}
