package hosts

import (
	"slices"
	"strings"

	"mcpry/internal/mcp/filter"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

// applySwitches applies what a host's files say about a server from outside its entry. Each file can only take
// away, so that a project's cannot give back what the user's has switched off.
func (e *Entry) applySwitches(files []rawjson.Value, folders []string) {
	if e.Host.switches == nil {
		return
	}
	for _, file := range files {
		e.Host.switches(e, file, folders)
	}
}

func (e *Entry) disableIf(condition bool) { e.Disabled = e.Disabled || condition }

// isIn reports whether a list has the entry's name.
func (e *Entry) isIn(list rawjson.Value) bool {
	return slices.ContainsFunc(list.Texts(), func(name string) bool {
		return strings.EqualFold(strings.TrimSpace(name), e.Name)
	})
}

var unusual = lazy.Regexp(`[^\w-]`)

// inToolNames returns the entry's name as hosts put it before those of its tools.
func (e *Entry) inToolNames() string { return unusual().ReplaceAllString(e.Name, "_") }

// hideQualified applies globs of the form mcp__SERVER__TOOL, or mcp__SERVER for all of its tools.
func (e *Entry) hideQualified(globs rawjson.Value) {
	server := "mcp__" + e.inToolNames()
	var hidden []string
	for _, glob := range globs.Texts() {
		if glob == server {
			glob += "__*"
		}
		hidden = append(hidden, afterPrefix(glob, server+"__")...)
	}
	e.Tools, _ = e.Tools.And(filter.Rules{Hide: hidden})
}

func claudeSwitches(e *Entry, file rawjson.Value, folders []string) {
	sections := []rawjson.Value{file}
	for _, folder := range folders {
		sections = append(sections, follow(file, "projects/"+thisProject, folder))
	}
	for _, section := range sections {
		e.disableIf(e.isIn(get(section, "disabledMcpServers")))
		e.disableIf(e.Scope == Project && e.isIn(get(section, "disabledMcpjsonServers")))
	}
	e.disableIf(e.plugin != nil && get(file, "enabledPlugins").Get(e.plugin.id).Text() == "false")
	e.hideQualified(follow(file, "permissions/deny", ""))
}

func geminiSwitches(e *Entry, file rawjson.Value, _ []string) {
	allowed := follow(file, "mcp/allowed", "")
	e.disableIf(allowed.Len() > 0 && !e.isIn(allowed))
	e.disableIf(e.isIn(follow(file, "mcp/excluded", "")))
	// This is all that mcp-server-enablement.json holds. In settings.json, such a name means something else.
	isEnablement := !slices.ContainsFunc(file.Members(), func(m rawjson.Member) bool {
		return !m.Value.Get("enabled").Exists()
	})
	e.disableIf(isEnablement && isOff(get(file, strings.TrimSpace(e.Name))))
}

func copilotSwitches(e *Entry, file rawjson.Value, _ []string) {
	e.disableIf(e.isIn(get(file, "disabledMcpServers")))
}

func ampSwitches(e *Entry, file rawjson.Value, _ []string) {
	e.hideQualified(get(file, "amp.tools.disable"))
}

// opencodeSwitches applies rules on tools named SERVER_TOOL, of which the last that matches counts. Where
// filter.Rules cannot say that a later rule gives back a part of what an earlier one took, it stays out.
func opencodeSwitches(e *Entry, file rawjson.Value, _ []string) {
	if override := get(file, "mcp").Get(e.Name); !e.Host.isServer(e.Name, override) {
		e.disableIf(isOff(override))
	}
	var rules filter.Rules
	apply := func(glob string, allows bool) {
		globs := afterPrefix(glob, e.inToolNames()+"_")
		isAll := glob == e.Name || slices.Contains(globs, "*")
		switch {
		case isAll && allows:
			rules = filter.Rules{}
		case isAll:
			rules = filter.Rules{Only: []string{}}
		case allows:
			rules.Hide = those(rules.Hide, func(hidden string) bool { return !slices.Contains(globs, hidden) })
			if rules.Only != nil {
				rules.Only = append(rules.Only, globs...)
			}
		default:
			rules.Hide = append(rules.Hide, globs...)
		}
	}
	for _, rule := range get(file, "tools").Members() {
		apply(rule.Name, rule.Value.Bool())
	}
	permission := get(file, "permission")
	if permission.IsString() {
		apply("*", permission.Text() != "deny")
	}
	for _, rule := range permission.Members() {
		if effect := rule.Value.Get("*").Or(rule.Value); effect.IsString() {
			apply(rule.Name, effect.Text() != "deny")
		}
	}
	for rule := range get(file, "permissions").Items() {
		if rule.Get("resource").Text() == "*" {
			apply(rule.Get("action").Text(), rule.Get("effect").Text() != "deny")
		}
	}
	e.Tools, _ = e.Tools.And(rules)
}

// afterPrefix returns the globs that match a name just where glob matches that name with a prefix before it.
func afterPrefix(glob, prefix string) (rests []string) {
	// Each character of the prefix takes up one of the glob at most, stars aside, which bounds the work.
	taken := 0
	for i := 0; i < len(glob) && taken <= len(prefix); i++ {
		if glob[i] == '*' {
			if (i == 0 || glob[i-1] != '*') && filter.Match(prefix, glob[:i+1]) {
				rests = append(rests, glob[i:])
			}
			continue
		}
		isAfterStar := i > 0 && glob[i-1] == '*' // which the rest that starts with the star covers
		if !isAfterStar && filter.Match(prefix, glob[:i]) {
			rests = append(rests, glob[i:])
		}
		taken++
	}
	return rests
}
