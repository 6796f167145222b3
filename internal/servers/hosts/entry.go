package hosts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Entry is one server in one file.
type Entry struct {
	Definition
	Name      string
	ShortName string // Name without the plugin that brings it
	Host      *Host
	File      string
	Scope     Scope
	Folder    string // where it runs, and where its relative paths start
	Disabled  bool
	// HasHelper means that its host would run a command to get more headers.
	HasHelper bool
	// HiddenBy is the entry of the same host and name that wins over it, if any.
	HiddenBy *Entry
	// Err says why it cannot be used.
	Err error
	// InHost means that Err is no fault: an extension of the host supplies the command.
	InHost bool

	plugin *plugin
}

// FullName returns the name with its host before it.
func (e *Entry) FullName() string { return e.Host.Name + ":" + e.Name }

// IsOwn reports whether it is in mcpry's own list.
func (e *Entry) IsOwn() bool { return e.Host.Name == ownHost }

// Identity is equal for entries that start or reach a server in the same way.
func (e *Entry) Identity() string {
	if e.Command == nil {
		return e.digest()
	}
	return e.digest() + e.Folder
}

// entries returns the servers of a file, by name. folders are those of the project at hand.
func (s source) entries(doc document, folders []string) (entries []*Entry, _ error) {
	if s.path == ownPath() {
		if err := checkVersion(doc); err != nil {
			return nil, err
		}
	}
	mayBeBare := s.host.Name == copilot || s.plugin != nil && s.path != s.plugin.manifest()
	if mayBeBare && !get(doc.root, mcpServers).Exists() {
		return s.bareEntries(doc), nil
	}
	for _, key := range s.host.keys {
		section := follow(doc.root, key, "")
		switch isLocal := strings.Contains(key, thisProject); {
		case isLocal && s.scope == User && s.plugin == nil: // no other file can speak for the user
			for _, folder := range folders {
				local := source{host: s.host, path: s.path, scope: Local, folder: folder}
				entries = append(entries, local.section(doc, follow(doc.root, key, folder))...)
			}
		case isLocal:
		case section.IsSet() && !section.IsObject():
			return nil, notASection("read", s.path, key)
		case s.host.Name != opencode || !isOpencodeServer(section): // opencode 1 may have one named "servers"
			entries = append(entries, s.section(doc, section)...)
		}
	}
	return entries, nil
}

func notASection(verb, path, key string) error {
	return fault.Usage.Errorf("cannot %s %s: %q is not an object of names and servers", verb, Abbreviate(path), key)
}

// bareEntries reads a file that has its servers at the top, where anything else may stand too.
func (s source) bareEntries(doc document) []*Entry {
	return those(s.section(doc, doc.root), func(e *Entry) bool { return e.Err == nil })
}

func (s source) section(doc document, section rawjson.Value) []*Entry {
	r := s.reader(doc)
	lines := sync.OnceValue(func() map[string]int { return doc.lines(section) })
	var entries []*Entry
	seen := map[string]bool{}
	for _, member := range slices.Backward(section.Members()) { // of two with one name, the last counts
		name, value := member.Name, member.Value.Indexed()
		if seen[name] || !s.host.isServer(name, value) {
			continue
		}
		seen[name] = true
		e := &Entry{
			Name: name, ShortName: name, Host: s.host, File: s.path, Scope: s.scope, Folder: s.folder,
			Disabled: isOff(value), HasHelper: get(value, "headersHelper").IsSet(), plugin: s.plugin,
		}
		if s.plugin != nil {
			e.Name = "plugin:" + s.plugin.name() + ":" + name
			e.Disabled = e.Disabled || !s.plugin.isEnabled
		}
		definition, err := r.definition(value)
		if err == nil {
			e.Definition = definition
		} else {
			place := Abbreviate(s.path)
			if line := lines()[name]; line > 0 {
				place += fmt.Sprintf(", line %d", line)
			}
			e.Err = fault.Usage.Errorf("cannot use %s (%s): %w", name, place, err)
			e.InHost = errors.Is(err, errInHost)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

func (s source) reader(doc document) reader {
	r := reader{host: s.host, notation: s.host.notation, folder: s.folder, inputs: readInputs(doc.root)}
	r.home, _ = os.UserHomeDir()
	r.beside, _ = filepath.Abs(filepath.Dir(s.path))
	if s.plugin != nil {
		r.fixed = s.plugin.variables(s.folder)
	} else if s.host.Name == claudeCode && os.Getenv(pluginRoot) == "" { // a plugin, as its author has it
		r.fixed = map[string]string{pluginRoot: r.beside}
	}
	return r
}

func isOff(entry rawjson.Value) bool {
	return get(entry, "disabled").Bool() || strings.EqualFold(get(entry, "enabled").Text(), "false")
}

// isServer tells a server from the other members that its section may have.
func (h *Host) isServer(name string, value rawjson.Value) bool {
	switch {
	case name == "":
		return false
	case !value.IsObject() && strings.ContainsAny(name[:1], "/_$#"): // a comment, in plain JSON
		return false
	case h.Name == opencode:
		isSetting := name == "servers" || name == "timeout"
		isSwitch := len(value.Members()) == 1 && get(value, "enabled", "disabled").IsSet() // for another file's entry
		return isOpencodeServer(value) || !isSetting && !isSwitch
	case h.Name == goose:
		ownParts := []string{"builtin", "platform", "frontend", "inline_python"}
		return !slices.Contains(ownParts, get(value, "type").Text())
	}
	return true
}

func isOpencodeServer(value rawjson.Value) bool {
	return get(value, "type", "url").IsString() || get(value, "command").IsArray()
}

// readInputs reads the questions that VS Code asks before it starts a server.
func readInputs(root rawjson.Value) map[string]Part {
	inputs := map[string]Part{}
	for input := range get(root, "inputs").Or(follow(root, "mcp/inputs", "")).Items() {
		part := Part{Question: get(input, "description").Text(), Open: !get(input, "password").Bool()}
		if fallback := get(input, "default"); fallback.IsSet() {
			part.Default = new(fallback.Text())
		}
		inputs[get(input, "id").Text()] = part
	}
	return inputs
}
