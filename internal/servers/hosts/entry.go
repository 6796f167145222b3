package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Entry is one server in one file.
type Entry struct {
	Definition
	Name     string
	Host     *Host
	File     string
	Scope    Scope
	Folder   string // where it runs, and where its relative paths start
	Disabled bool
	// HasHelper means that its host would run a command to get more headers.
	HasHelper bool
	// HiddenBy is the entry of the same host and name that wins over it, if any.
	HiddenBy *Entry
	// Err says why it cannot be used.
	Err error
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

// entries returns the servers of a file. folders are those of the project at hand.
func (s source) entries(doc document, folders []string) (entries []*Entry, _ error) {
	if s.path == ownPath() {
		if err := checkVersion(doc); err != nil {
			return nil, err
		}
	}
	for _, key := range s.host.keys {
		if !strings.Contains(key, thisProject) {
			section := follow(doc.root, key, "")
			if section.IsSet() && !section.IsObject() {
				return nil, fault.Usage.Errorf("cannot read %s: %q is not an object of names and servers", Abbreviate(s.path), key)
			}
			entries = append(entries, s.section(doc, section)...)
		} else if s.scope == User { // a project's file cannot speak for the user
			for _, folder := range folders {
				entries = append(entries, source{s.host, s.path, Local, folder}.section(doc, follow(doc.root, key, folder))...)
			}
		}
	}
	return entries, nil
}

func (s source) section(doc document, section rawjson.Value) []*Entry {
	members := section.Members()
	if len(members) == 0 {
		return nil
	}
	r := reader{notation: s.host.notation, folder: s.folder, inputs: readInputs(doc.root)}
	r.home, _ = os.UserHomeDir()
	r.beside, _ = filepath.Abs(filepath.Dir(s.path))
	var lines map[string]int
	var entries []*Entry
	seen := map[string]bool{}
	for i := len(members) - 1; i >= 0; i-- { // of two with one name, the last counts
		name, value := members[i].Name, members[i].Value.Indexed()
		if seen[name] || name == "" || isRemark(name, value) {
			continue
		}
		seen[name] = true
		e := &Entry{Name: name, Host: s.host, File: s.path, Scope: s.scope, Folder: s.folder, HasHelper: get(value, "headersHelper").IsSet(),
			Disabled: get(value, "disabled").Bool() || get(value, "enabled").Text() == "false"}
		var err error
		if e.Definition, err = r.definition(value); err != nil {
			if lines == nil {
				lines = doc.lines(section)
			}
			place := Abbreviate(s.path)
			if lines[name] > 0 {
				place += fmt.Sprintf(", line %d", lines[name])
			}
			e.Definition, e.Err = Definition{}, fault.Usage.Errorf("cannot use %s (%s): %w", name, place, err)
		}
		entries = append(entries, e)
	}
	return entries
}

// isRemark recognises the members that people use as comments in plain JSON.
func isRemark(name string, value rawjson.Value) bool {
	return !value.IsObject() && strings.ContainsAny(name[:1], "/_$#")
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
