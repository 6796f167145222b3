package hosts

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"mcpry/internal/mcp/filter"
	"mcpry/internal/rawjson"
)

// tools reads an entry's filter. One that cannot be understood is a fault, or its tools would be on offer.
func (f *fields) tools(entry rawjson.Value) filter.Rules {
	var rules filter.Rules
	switch tools := get(entry, "tools"); {
	case tools.IsObject() && f.host.Name == ownHost:
		err := tools.Decode(&rules, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))
		if err != nil {
			f.fail(`its "tools" may hold only "only" and "hide", which are lists of globs, and "readOnly"`)
		}
	// This is Copilot's field, and Copilot reads .mcp.json too. Some programs keep a copy of the tools there.
	case f.host.Name == copilot, tools.IsArray() && tools.Len() > 0 && !strings.Contains(tools.Raw(), "{"):
		rules.Only = f.toolGlobs(entry, "tools")
	}
	for _, field := range []string{"includeTools", "enabled_tools", "available_tools"} {
		only := f.toolGlobs(entry, field)
		if len(only) > 0 || field != "available_tools" { // for Goose, none means all
			rules, _ = rules.And(filter.Rules{Only: only})
		}
	}
	for _, field := range []string{"excludeTools", "disabled_tools", "disabledTools"} {
		rules, _ = rules.And(filter.Rules{Hide: f.toolGlobs(entry, field)})
	}
	if slices.Contains(rules.Only, "*") {
		rules.Only = nil
	}
	return rules
}

// toolGlobs reads a list of tools, and returns nil if there is no such field.
func (f *fields) toolGlobs(entry rawjson.Value, field string) []string {
	list := get(entry, field)
	if !list.IsSet() {
		return nil
	}
	if !list.IsArray() {
		list = rawjson.Array(list)
	}
	globs := []string{}
	for item := range list.Items() {
		if !item.IsString() {
			f.fail("its %q is not a list of names", field)
		}
		name := item.Text()
		if field == "includeTools" { // Gemini allows name(arguments)
			name, _, _ = strings.Cut(name, "(")
		}
		if name != "*" && !f.host.tools.globs {
			name = filter.Literal(name)
		}
		globs = append(globs, name)
	}
	return globs
}

// fields returns the members of an entry that say the same as the rules, if the host has any.
//
// A host matches names by letter case, and mcpry does not. So a name to take out goes into a host's list only
// if exactCase says that it came from such a list: otherwise the tool might stay on offer.
func (t toolLists) fields(rules filter.Rules, exactCase bool) (_ []rawjson.Member, ok bool) {
	switch {
	case rules.IsZero():
		return nil, true
	case rules.ReadOnly:
		return nil, false
	case rules.Only == nil:
		names, areNames := toolNames(rules.Hide)
		return []rawjson.Member{rawjson.Field(t.hide, names)}, areNames && exactCase && t.hide != ""
	}
	if _, areNames := toolNames(rules.Only); !areNames {
		return nil, false
	}
	kept := those(rules.Only, func(glob string) bool {
		name, _ := filter.Name(glob)
		return !filter.MatchesAny(name, rules.Hide)
	})
	names, _ := toolNames(kept)
	// Hosts disagree on what an empty list means.
	return []rawjson.Member{rawjson.Field(t.only, names)}, len(kept) > 0 && t.only != ""
}

// toolNames returns the names that globs stand for, if each stands for one and no host would read more into it.
func toolNames(globs []string) (_ rawjson.Value, ok bool) {
	var names []string
	for _, glob := range globs {
		name, isName := filter.Name(glob)
		if !isName || strings.ContainsAny(name, `*?\([{$`) {
			return rawjson.Value{}, false
		}
		names = append(names, name)
	}
	return rawjson.From(names), true
}

// DescribeTools says in a few words which tools a filter keeps.
func DescribeTools(rules filter.Rules) (phrases []string) {
	switch {
	case len(rules.Only) > 0:
		phrases = append(phrases, "only "+strings.Join(rules.Only, " "))
	case rules.Only != nil:
		return []string{"no tools"}
	}
	if rules.ReadOnly {
		phrases = append(phrases, "read-only tools")
	}
	if len(rules.Hide) > 0 {
		phrases = append(phrases, "not "+strings.Join(rules.Hide, " "))
	}
	return phrases
}
