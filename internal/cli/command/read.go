package command

import (
	"context"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Read reads a resource.
var Read = &Command{
	Name:    string(VerbRead),
	Args:    "<uri or template> [name=value ...]",
	Summary: "Read a resource",
	Help: `Name a resource by its URI or its name, or fill in a template.
Into a pipe, binary content is written as its bytes.`,
	Examples: []string{`read demo greeting_file`, `read demo 'greeting://{name}' name=Ada`},
	MinArgs:  1,
	MaxArgs:  Unlimited,
	Flags:    outputFlags,
	Run:      runStep(VerbRead, showResource),
	Complete: completeItem(mcp.Resources, mcp.Templates),
}

func showResource(s *Session, step Step) error {
	contents := step.Contents()
	for _, c := range contents {
		if len(contents) > 1 {
			s.Console.Err.Printf("%s\n", term.Dim.Of("["+c.URI+"]"))
		}
		if !c.IsBinary() || s.InREPL || s.Console.Out.IsTerminal() {
			s.Console.Out.Lines(term.Describe(c))
			continue
		}
		data, err := c.Bytes()
		if err != nil {
			return err
		}
		s.Console.Out.Text(string(data))
	}
	return nil
}

// resourceURI turns a URI, a template or the name of either into a URI.
func (s *Session) resourceURI(ctx context.Context, parser schema.Parser, name string, words []string) (string, error) {
	c, err := s.Client(ctx)
	if err != nil || parser.Lenient && len(words) == 0 {
		return name, err
	}
	if err := c.Require(mcp.Resources.Capability); err != nil {
		return name, err
	}
	if !strings.ContainsAny(name, ":/{") {
		if name, err = s.resourceNamed(ctx, name); err != nil {
			return name, err
		}
	}
	template, err := uritemplate.New(name)
	if err != nil || len(template.Varnames()) == 0 {
		if len(words) > 0 {
			return name, fault.Usage.Errorf("%s is not a URI template, so it takes no arguments", name)
		}
		return name, nil
	}
	parser.Schema = templateSchema(name)
	arguments, err := s.arguments(ctx, parser, words)
	if err != nil {
		return name, err
	}
	values := uritemplate.Values{}
	for _, m := range arguments.Members() {
		if values[m.Name] = uritemplate.String(m.Value.Text()); m.Value.IsArray() {
			values[m.Name] = uritemplate.List(m.Value.Texts()...)
		}
	}
	return template.Expand(values)
}

func (s *Session) resourceNamed(ctx context.Context, name string) (string, error) {
	c, err := s.Client(ctx)
	if err != nil {
		return name, err
	}
	var known []mcp.Item
	for _, list := range []*mcp.List{mcp.Resources, mcp.Templates} {
		items, err := c.List(ctx, list)
		if err != nil {
			return name, err
		}
		matches := slices.DeleteFunc(slices.Clone(items), func(item mcp.Item) bool { return item.ID != name && item.Name() != name })
		if len(matches) == 1 {
			return matches[0].ID, nil
		} else if len(matches) > 1 {
			return name, fault.Usage.Errorf("%d resources are named %s", len(matches), name).WithHint("give a URI, such as %s", matches[0].ID)
		}
		for _, item := range items {
			known = append(known, mcp.Item{ID: item.Name()})
		}
	}
	return name, c.NotFound(mcp.Resources, name, known)
}

// templateSchema describes a template's variables. Those of the query are optional.
func templateSchema(text string) schema.Schema {
	template, err := uritemplate.New(text)
	if err != nil {
		return schema.Schema{}
	}
	path, _, _ := strings.Cut(strings.ReplaceAll(text, "{&", "{?"), "{?")
	var required []string
	if beforeQuery, err := uritemplate.New(path); err == nil {
		required = beforeQuery.Varnames()
	}
	var properties []rawjson.Member
	for _, name := range template.Varnames() {
		properties = append(properties, rawjson.Field(name, rawjson.EmptyObject))
	}
	return schema.New(rawjson.Object(rawjson.Field("properties", rawjson.Object(properties...)), rawjson.Field("required", rawjson.From(required))))
}
