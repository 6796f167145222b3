package schema

import (
	"net/url"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

// WithoutUnusedDefinitions returns a schema without the $defs and definitions that nothing refers to. One that has
// a reference which is no plain pointer into it comes back as it is.
func WithoutUnusedDefinitions(root rawjson.Value) rawjson.Value {
	sections := []string{"$defs", "definitions"}
	if !slices.ContainsFunc(sections, func(name string) bool { return strings.Contains(root.Raw(), `"`+name+`"`) }) {
		return root
	}
	type place struct{ section, name string }
	unused := map[place]rawjson.Value{}
	var pending []rawjson.Value
	for _, keyword := range root.Members() {
		if !slices.Contains(sections, keyword.Name) || !keyword.Value.IsObject() {
			pending = append(pending, rawjson.Object(keyword))
			continue
		}
		for _, definition := range keyword.Value.Members() {
			unused[place{keyword.Name, definition.Name}] = definition.Value
		}
	}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = slices.AppendSeq(pending[:len(pending)-1], next.Items())
		for _, member := range next.Members() {
			pending = append(pending, member.Value)
			if !strings.HasPrefix(member.Name, "$") || !strings.HasSuffix(strings.ToLower(member.Name), "ref") ||
				!member.Value.IsString() {
				continue
			}
			pointer, err := url.PathUnescape(member.Value.Text())
			steps := append(strings.Split(pointer, "/"), "", "")
			if err != nil || steps[0] != "#" || slices.Contains(sections, steps[1]) && steps[2] == "" {
				return root
			}
			target := place{steps[1], strings.NewReplacer("~1", "/", "~0", "~").Replace(steps[2])}
			pending = append(pending, unused[target])
			delete(unused, target)
		}
	}
	if len(unused) == 0 {
		return root
	}
	for _, section := range sections {
		kept := slices.DeleteFunc(slices.Clone(root.Get(section).Members()), func(definition rawjson.Member) bool {
			return unused[place{section, definition.Name}].Exists()
		})
		if len(kept) > 0 {
			root = root.With(section, rawjson.Object(kept...))
		} else if root.Get(section).IsObject() {
			root = root.With(section, rawjson.Value{})
		}
	}
	return root
}
