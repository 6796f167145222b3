package check

import (
	"iter"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// Past these bounds a schema is judged in part, and costly-schema is reported.
const (
	deepestSchema = 64
	// mostRefWork bounds references times bytes, since each may cost a pass over the schema.
	mostRefWork = 64 << 20
)

// document is a tool's input or output schema.
type document struct {
	schema.Schema
	*listJudge
	input    bool
	revision mcp.Revision
	dialect  dialect

	tooManyRefs bool // its references are not followed

	loops   map[string]bool // for schema.Loops
	targets map[string]bool // the $id and "#"+$anchor values, found when first needed
}

// schemaNode is a subschema, and how it was reached.
type schemaNode struct {
	rawjson.Value
	place  schema.Child
	doc    *document
	parent *schemaNode
	depth  int
}

func rootNode(doc *document, name string) *schemaNode {
	return &schemaNode{Value: doc.JSON(), place: schema.Child{Schema: doc.Schema, Keyword: name}, doc: doc}
}

func (s *schemaNode) isRoot() bool         { return s.parent == nil }
func (s *schemaNode) view() schema.Schema  { return s.place.Schema }
func (s *schemaNode) has(name string) bool { return s.Get(name).Exists() }

// hasUnfollowedRefs reports whether judging s would mean following too many references.
func (s *schemaNode) hasUnfollowedRefs() bool {
	return s.doc.tooManyRefs && strings.Contains(s.Raw(), `"$ref"`)
}

// isParameter reports whether s describes one of a tool's own arguments.
func (s *schemaNode) isParameter() bool {
	return s.doc.input && s.depth == 1 && s.place.Keyword == "properties"
}

// mayBe reports whether "type" names this type.
func (s *schemaNode) mayBe(kind rawjson.Kind) bool {
	declared := s.Get("type")
	return declared.Text() == string(kind) ||
		declared.IsArray() && strings.Contains(declared.Raw(), `"`+string(kind)+`"`)
}

func (s *schemaNode) path() string {
	switch {
	case s == nil:
		return ""
	case s.place.Name == "":
		return s.parent.path() + "." + s.place.Keyword
	case s.parent.Get(s.place.Keyword).IsArray():
		return s.parent.path() + "." + s.place.Keyword + "[" + s.place.Name + "]"
	}
	return s.parent.path() + "." + s.place.Keyword + "." + brief(s.place.Name)
}

// subschemas yields every part of a tool's schemas. It follows no reference,
// so each part comes once.
func (j *listJudge) subschemas(e *entry) iter.Seq[*schemaNode] {
	return func(yield func(*schemaNode) bool) {
		for _, name := range []string{"inputSchema", "outputSchema"} {
			root := e.JSON.Get(name)
			if !e.isTool() || !root.IsObject() {
				continue
			}
			doc := &document{Schema: schema.New(root), listJudge: j, input: name == "inputSchema", revision: e.revision}
			doc.tooManyRefs = int64(strings.Count(root.Raw(), `"$ref"`))*int64(len(root.Raw())) > mostRefWork
			doc.dialect = dialectOf(doc.JSON().Get("$schema"), e.revision)
			if !rootNode(doc, name).walk(yield) {
				return
			}
		}
	}
}

func (s *schemaNode) walk(yield func(*schemaNode) bool) bool {
	if !yield(s) {
		return false
	}
	if s.depth == deepestSchema {
		return true
	}
	for child := range s.view().Children() {
		if !(&schemaNode{child.JSON(), child, s.doc, s, s.depth + 1}).walk(yield) {
			return false
		}
	}
	return true
}

// resolves reports whether a reference leads to a part of this document.
func (d *document) resolves(ref string) bool {
	_, resolves := d.Resolve(ref)
	return resolves || d.resolvesByName(ref)
}

// resolvesByName looks among anchors and ids. An id inside a document starts
// a new base for references, so there every one gets the benefit of the doubt.
func (d *document) resolvesByName(ref string) bool {
	const innerID = ""
	if d.targets == nil {
		d.targets = map[string]bool{}
		rootNode(d, "").walk(func(s *schemaNode) bool {
			id := s.Get("$id").Or(s.Get("id"))
			if id.IsString() {
				d.targets[strings.TrimSuffix(id.Text(), "#")] = true
				d.targets[innerID] = d.targets[innerID] || !s.isRoot() && !strings.HasPrefix(id.Text(), "#")
			}
			d.targets["#"+s.Get("$anchor").Or(s.Get("$dynamicAnchor")).Text()] = true
			return true
		})
	}
	base, fragment, _ := strings.Cut(ref, "#")
	if d.targets[innerID] || d.targets[ref] || ref == "" {
		return true
	}
	rootID := strings.TrimSuffix(d.JSON().Get("$id").Text(), "#")
	return base != "" && (base == rootID || strings.HasSuffix(rootID, "/"+base)) && d.resolves("#"+fragment)
}
