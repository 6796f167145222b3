package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

func showHeading(out *term.Stream, indent string, item mcp.Item) {
	var notes []string
	for _, note := range []string{item.Name(), item.Title(), item.MIMEType()} {
		if note != "" && note != item.ID && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if uri := cmp.Or(item.ViewURI(), item.OpenAIViewURI()); uri != "" {
		notes = append(notes, "view: "+uri)
	}
	if !item.VisibleToModel() || !item.VisibleToApp() {
		notes = append(notes, "visibility: "+cmp.Or(strings.Join(item.Visibility(), " and "), "none"))
	}
	name := term.Cyan.Of(item.ID)
	if item.ID == "" {
		name = term.Red.Of("malformed: " + fault.Excerpt(item.JSON.Raw(), 100))
	}
	out.Printf("%s%s%s\n", indent, name, term.Dim.Of(withNotes("", "", notes)))
}

func showDescription(out *term.Stream, indent, description string) {
	description = strings.TrimSpace(description)
	if description == "" {
		out.Paragraph(indent, term.Dim, "No description")
	} else {
		out.Paragraph(indent, term.Plain, description)
	}
}

func showBriefly(out *term.Stream, _ *mcp.List, item mcp.Item) {
	showHeading(out, "  ", item)
	opening, _, isCut := strings.Cut(strings.TrimSpace(item.Description()), "\n\n")
	if isCut {
		opening += " …"
	}
	showDescription(out, "    ", strings.Join(strings.Fields(opening), " "))
}

func showWithParameters(out *term.Stream, list *mcp.List, item mcp.Item) {
	showHeading(out, "  ", item)
	showDescription(out, "    ", item.Description())
	if list == mcp.Tools || list == mcp.Prompts {
		(&fieldPrinter{out: out}).show("      ", session.ArgumentSchema(list, item), "")
	}
}

func (d Details) showItem(out *term.Stream, list *mcp.List, item mcp.Item) {
	showHeading(out, "", item)
	showDescription(out, "  ", item.Description())
	fields := func(title string, of schema.Schema) {
		out.Printf("\n%s\n", term.Bold.Of(title))
		if len(of.Properties()) == 0 {
			out.Printf("  %s\n", term.Dim.Of(strings.Replace(of.TypeName(), "object", "no named fields", 1)))
		}
		(&fieldPrinter{out: out, detailed: true}).show("  ", of, "")
	}
	arguments := session.ArgumentSchema(list, item)
	if len(arguments.Properties()) > 0 {
		fields("Parameters:", arguments)
	}
	if output := item.OutputSchema(); output.IsSet() {
		fields("Output:", schema.New(output))
	}
	notes := slices.Concat(item.Annotations().Members(), item.JSON.Get("execution").Members())
	notes = slices.DeleteFunc(notes, func(m rawjson.Member) bool { // an SDK spells this default out on every tool
		return m.Name == "taskSupport" && m.Value.Text() == "forbidden"
	})
	if len(notes) > 0 {
		out.Printf("\n%s\n", term.Bold.Of("Annotations:"))
		for _, note := range notes {
			out.Printf("  %s: %s\n", note.Name, note.Value.Text())
		}
	}
	out.Printf("\n%s\n  %s\n", term.Bold.Of("Example:"), display.Quote(d.Line(exampleOf(list, item))))
}

func exampleOf(list *mcp.List, item mcp.Item) session.Step {
	example := session.Step{Verb: session.VerbRead, Name: item.ID, Item: item, Arguments: rawjson.EmptyObject}
	if arguments := session.ArgumentSchema(list, item); len(arguments.Properties()) > 0 {
		example.Arguments = arguments.Example()
	}
	switch list {
	case mcp.Tools:
		example.Verb = session.VerbCall
	case mcp.Prompts:
		example.Verb = session.VerbPrompt
	}
	return example
}

// fieldPrinter shows an object's fields and, when detailed, all below them.
type fieldPrinter struct {
	out      *term.Stream
	detailed bool
	open     []string // the schemas being shown, since one may contain itself
	shown    int
}

// maxNestedFields bounds a schema whose references multiply.
const maxNestedFields = 2000

// show writes the fields of an object or of an array's items, or each variant of a union with its own. It leaves
// out the tag, which a variant's label has said.
func (p *fieldPrinter) show(indent string, object schema.Schema, tag string) {
	if !object.HasFields() {
		return
	}
	if object.Variants() == nil && len(object.Properties()) == 0 {
		object = object.Items()
	}
	variants := object.Variants()
	identity := fmt.Sprint(len(variants), object.Keyword("properties").Raw())
	if slices.Contains(p.open, identity) || p.shown > maxNestedFields {
		return
	}
	p.open = append(p.open, identity)
	defer func() { p.open = p.open[:len(p.open)-1] }()
	for i, variant := range variants {
		p.shown++
		lead := "or"
		if i == 0 {
			lead = "either"
		}
		p.out.Printf("%s%s %s\n", indent, term.Dim.Of(lead), term.Yellow.Of(variant.Label))
		p.show(indent+"  ", variant.Schema, variant.Tag.Name)
	}
	for _, field := range object.Properties() {
		if variants != nil || tag != "" && field.Name == tag {
			continue
		}
		p.shown++
		p.showField(indent, field)
		if p.detailed {
			p.show(indent+"  ", field.Schema, "")
		}
	}
}

func (p *fieldPrinter) showField(indent string, field schema.Property) {
	name, kind := field.Name, field.TypeName()
	if field.Required {
		name += "*"
	}
	description := strings.Join(strings.Fields(field.Description()), " ")
	fits := p.out.Width() == 0 || len(indent)+len(name)+len(kind)+len(description)+len(" (): ") <= p.out.Width()
	p.out.Printf("%s%s %s", indent, term.Green.Of(name), term.Dim.Of("("+kind+")"))
	switch {
	case description == "":
		p.out.Printf("\n")
	case fits:
		p.out.Printf(": %s\n", description)
	default:
		p.out.Printf("\n")
		p.out.Paragraph(indent+"    ", term.Plain, description)
	}
	if !p.detailed {
		return
	}
	if rules := constraints(field.Schema); rules != "" {
		p.out.Paragraph(indent+"    ", term.Dim, rules)
	}
}

func constraints(field schema.Schema) string {
	var rules []string
	for _, choices := range [][]schema.Choice{field.Choices(), field.Items().Choices()} {
		if choices != nil {
			rules = append(rules, "one of: "+strings.Join(schema.ChoiceTexts(choices), ", "))
		}
	}
	if fallback := field.Default(); fallback.IsSet() {
		rules = append(rules, "default: "+cmp.Or(fallback.Text(), fallback.Raw()))
	}
	for _, limit := range field.Constraints() {
		rules = append(rules, limit.Name+": "+limit.Value.Text())
	}
	return strings.Join(rules, "; ")
}
