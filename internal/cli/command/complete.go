package command

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term/lineedit"
)

// Candidate is a whole word that could replace the one being typed.
type Candidate = lineedit.Candidate

// Completer finds the candidates for the word that follows args.
type Completer func(ctx context.Context, s *session.Session, args []string, typed string) []Candidate

// NewCandidate makes a server's words safe to show.
func NewCandidate(value, description string) Candidate {
	return Candidate{Value: display.EscapeLine(value), Description: display.EscapeLine(display.Headline(description))}
}

// Choices returns the texts that start with what is typed.
func Choices(typed string, texts ...string) []Candidate { return matching(typed, values("", texts)) }

// CompleteChoice completes a command's first argument from a fixed list.
func CompleteChoice(choices ...string) Completer {
	return func(_ context.Context, _ *session.Session, args []string, typed string) []Candidate {
		if len(args) > 0 {
			return nil
		}
		return Choices(typed, choices...)
	}
}

func values(prefix string, texts []string) []Candidate {
	candidates := make([]Candidate, len(texts))
	for i, text := range texts {
		candidates[i] = NewCandidate(prefix+text, "")
	}
	return candidates
}

func matching(typed string, candidates []Candidate) []Candidate {
	return slices.DeleteFunc(candidates, func(c Candidate) bool { return !strings.HasPrefix(c.Value, typed) })
}

// completeItem completes the name of an item in these lists, and then its
// arguments. Failures give no candidates: a command will report them better.
func completeItem(lists ...*mcp.List) Completer {
	return func(ctx context.Context, s *session.Session, args []string, typed string) []Candidate {
		c, err := s.Client(ctx)
		if err != nil {
			return nil
		}
		var candidates []Candidate
		for _, list := range lists {
			items, _ := c.Known(ctx, list)
			for _, item := range items {
				if len(args) == 0 && item.ID != "" && !isFlag(item.ID) && strings.HasPrefix(item.ID, typed) {
					candidates = append(candidates, NewCandidate(item.ID, item.About()))
				} else if len(args) > 0 && (item.ID == args[0] || item.Name() == args[0]) {
					return completeArgument(ctx, c, list, item, args[1:], typed)
				}
			}
		}
		return candidates
	}
}

func completeArgument(
	ctx context.Context, c *client.Client, list *mcp.List, item mcp.Item, words []string, typed string,
) []Candidate {
	object := session.ArgumentSchema(list, item)
	given, _ := schema.Parser{Schema: object, Lenient: true}.Parse(slices.DeleteFunc(slices.Clone(words),
		func(word string) bool { return strings.Contains(word, "@=") || strings.HasPrefix(word, "-") }))
	name, value, isValue := strings.Cut(typed, "=")
	if !isValue {
		return matching(typed, argumentNames(object, given, typed))
	}
	if list != mcp.Tools {
		texts, _ := c.Complete(ctx, list, item.ID, name, value, given)
		return values(name+"=", texts)
	}
	field, _ := object.Locate(name, given)
	choices := slices.Concat(field.Choices(), field.Items().Choices())
	if choices == nil && slices.Contains(field.Types(), rawjson.KindBool) {
		choices = []schema.Choice{{Value: rawjson.True}, {Value: rawjson.False}}
	}
	candidates := make([]Candidate, len(choices))
	for i, text := range schema.ChoiceTexts(choices) {
		candidates[i] = NewCandidate(name+"="+text, choices[i].Title)
	}
	return matching(typed, candidates)
}

// argumentNames offers the fields not yet given, or the items up to the next, where a dotted name has reached.
func argumentNames(root schema.Schema, arguments rawjson.Value, typed string) (candidates []Candidate) {
	prefix := typed[:strings.LastIndexByte(typed, '.')+1]
	object, given := root.Locate(strings.TrimSuffix(prefix, "."), arguments)
	fields := object.Properties()
	if slices.Contains(object.Types(), rawjson.KindArray) && !given.IsObject() {
		for i := range given.Len() + 1 {
			fields = append(fields, schema.Property{Name: strconv.Itoa(i), Schema: object.ItemsByPlace()(i)})
		}
	}
	for _, field := range fields {
		if isFlag(field.Name) || strings.ContainsAny(field.Name, "=@:") { // only JSON can give it
			continue
		}
		word := prefix + field.Name + "="
		if field.HasFields() {
			word = prefix + field.Name + "."
		} else if given.Get(field.Name).Exists() && !slices.Contains(field.Types(), rawjson.KindArray) {
			continue
		}
		about := field.TypeName()
		if field.Required {
			about += ", required"
		}
		candidates = append(candidates, NewCandidate(word, "("+about+") "+field.Description()))
	}
	return candidates
}

// isFlag reports whether a server's name for something would be read as a flag, such as --output.
func isFlag(name string) bool { return strings.HasPrefix(name, "-") }
