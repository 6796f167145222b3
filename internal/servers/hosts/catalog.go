package hosts

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/rawjson"
)

// Catalog is the saved servers, as seen from the working folder.
type Catalog struct {
	Entries []*Entry // by host, then from the narrowest scope, then by file and name
	// Problems are the files that could not be read.
	Problems []error

	broken []brokenFile
	byName map[string][]*Entry // without the hidden ones
}

type brokenFile struct {
	source
	doc document
	err error
}

// Load reads every host's files or, if file is not empty, that one alone.
// Only that file's faults are an error; other files' are the Problems.
func Load(file string) (*Catalog, error) {
	working, err := os.Getwd()
	if err != nil && file == "" { // the user's own files do not depend on it
		working = string(filepath.Separator)
	}
	c := &Catalog{byName: map[string][]*Entry{}}
	folders := projectFolders(working)
	if file != "" {
		if err := c.readNamed(file, folders); err != nil {
			return nil, err
		}
	} else {
		for i := range hosts {
			c.readHost(&hosts[i], folders)
		}
	}
	c.index()
	return c, nil
}

// readHost reads a host's files, and applies what they and its settings say about each other's servers.
func (c *Catalog) readHost(h *Host, folders []string) {
	sources := h.find(h.files, folders)
	if h.Name == claudeCode {
		sources = slices.Concat(managedSource(h, folders[0]), sources, c.pluginSources(h, folders))
	}
	var entries []*Entry
	var files []rawjson.Value
	for _, s := range sources {
		doc, err := s.read()
		var found []*Entry
		if err == nil {
			found, err = s.entries(doc, folders)
		}
		if err != nil {
			c.Problems = append(c.Problems, err)
			c.broken = append(c.broken, brokenFile{s, doc, err})
		}
		entries = append(entries, found...)
		files = append(files, doc.root)
	}
	if len(entries) == 0 {
		return
	}
	for _, s := range h.find(h.settings, folders) {
		files = append(files, c.readSettings(s))
	}
	for _, e := range entries {
		e.applySwitches(files, folders)
		if sources[0].scope == Managed && e.Scope != Managed { // the host then runs no other
			e.Disabled = true
		}
	}
	c.Entries = append(c.Entries, entries...)
}

// readSettings reads a file that defines no server. One that is broken counts as empty, as it does for its host.
func (c *Catalog) readSettings(s source) rawjson.Value {
	if _, isThere := s.isThere(); !isThere {
		return rawjson.Value{}
	}
	doc, err := s.read()
	if err != nil {
		c.Problems = append(c.Problems, err)
	}
	return doc.root
}

func (c *Catalog) readNamed(file string, folders []string) error {
	doc, err := readDocument(file)
	if err != nil {
		return err
	}
	doc.path, err = filepath.Abs(file)
	if err != nil {
		return err
	}
	s := identify(doc, folders[0])
	c.Entries, err = s.entries(doc, folders)
	if err != nil {
		return err
	}
	if len(c.Entries) == 0 { // it may be a plugin's
		s.host, s.folder = &hosts[0], filepath.Dir(doc.path)
		c.Entries = s.bareEntries(doc)
	}
	for _, e := range c.Entries {
		e.applySwitches([]rawjson.Value{doc.root}, folders)
	}
	return nil
}

func (c *Catalog) index() {
	names := HostNames()
	slices.SortStableFunc(c.Entries, func(a, b *Entry) int {
		return cmp.Or(slices.Index(names, a.Host.Name)-slices.Index(names, b.Host.Name), a.Scope.rank()-b.Scope.rank())
	})
	for _, e := range c.Entries {
		if rivals := c.byName[e.Name]; len(rivals) > 0 && rivals[len(rivals)-1].Host == e.Host {
			e.HiddenBy = rivals[len(rivals)-1]
		} else {
			c.byName[e.Name] = append(rivals, e)
		}
	}
	// A plugin's server also goes by its own name, where no other has that.
	byShortName := map[string][]*Entry{}
	for _, e := range c.Entries {
		if e.HiddenBy == nil && c.byName[e.ShortName] == nil {
			byShortName[e.ShortName] = append(byShortName[e.ShortName], e)
		}
	}
	maps.Copy(c.byName, byShortName)
}

func (s Scope) rank() int { return slices.Index([]Scope{Managed, Local, Project, User}, s) }

// Find returns the entry that a name or host:name means, and nil for a name
// that nobody has saved.
func (c *Catalog) Find(word string) (*Entry, error) {
	host, name := SplitName(word)
	entries := those(c.byName[name], func(e *Entry) bool { return host == nil || e.Host == host })
	// A file that cannot be read must not let a lesser one answer in its place.
	for _, file := range c.broken {
		outranks := func(e *Entry) bool {
			return e.Host == file.host && file.scope.rank() < e.Scope.rank() || file.host.Name == ownHost
		}
		concerned := host == nil || host == file.host
		if concerned && (len(entries) == 0 || slices.ContainsFunc(entries, outranks)) && file.doc.seemsToDefine(name) {
			return nil, file.err
		}
	}
	if len(entries) == 0 && host != nil {
		return nil, c.Missing(word)
	}
	return choose(entries)
}

// choose picks among the hosts' entries of one name.
func choose(entries []*Entry) (*Entry, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	if entries[0].IsOwn() { // which is how a user settles a conflict
		entries = entries[:1]
	}
	entries = prefer(entries, func(e *Entry) bool { return e.Err == nil })
	entries = prefer(entries, func(e *Entry) bool { return !e.Disabled })
	if first := entries[0]; first.Err != nil || len(entries) == 1 {
		return first, first.Err
	}
	identity := entries[0].Identity()
	if !slices.ContainsFunc(entries, func(e *Entry) bool { return e.Identity() != identity }) {
		return prefer(entries, func(e *Entry) bool { return e.Scope != Project })[0], nil
	}
	err := fault.Usage.Errorf("%d hosts define %s, and not in the same way", len(entries), entries[0].Name).
		WithHint("say which, as in %s", entries[0].FullName())
	differences := Differences(entries)
	for _, e := range entries {
		line := fmt.Sprintf("%s (%s): %s", e.FullName(), Abbreviate(e.File), fault.Excerpt(e.Masked().Summary(), 100))
		notes := slices.Concat(differences[e], DescribeTools(e.Tools))
		if len(notes) > 0 {
			line += " (" + strings.Join(notes, ", ") + ")"
		}
		err.Details = append(err.Details, line)
	}
	return nil, err
}

// prefer returns the entries that pass a test, or all of them if none does.
func prefer(entries []*Entry, test func(*Entry) bool) []*Entry {
	if passed := those(entries, test); len(passed) > 0 {
		return passed
	}
	return entries
}

// those returns the items that pass a test.
func those[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) })
}

// Missing explains a word that had to be a saved name, and is none.
func (c *Catalog) Missing(word string) error {
	host, name := SplitName(word)
	err := fault.Usage.Errorf("there is no saved server named %q", name)
	if host != nil {
		err = fault.Usage.Errorf("%s has no server named %q", host.Name, name)
	}
	var names []string
	for _, e := range c.Entries {
		if e.HiddenBy == nil && (host == nil || e.Host == host) {
			names = append(names, e.Name)
		}
	}
	for _, file := range c.broken {
		if host == nil || file.host == host {
			err.Details = append(err.Details, file.err.Error())
		}
	}
	slices.Sort(names)
	return err.WithHint("%s", cmp.Or(suggest.Hint(name, slices.Compact(names)), "see mcpry servers"))
}

// IsPlain reports whether an entry's name alone means this entry, or one just like it.
func (c *Catalog) IsPlain(e *Entry) bool {
	if host, _ := SplitName(e.Name); host != nil {
		return false
	}
	rivals := c.byName[e.Name]
	chosen, _ := choose(rivals)
	return chosen == e || chosen != nil && chosen.Identity() == e.Identity()
}

// Replaced returns the entries that e wins over within its host.
func (c *Catalog) Replaced(e *Entry) []*Entry {
	return those(c.Entries, func(other *Entry) bool { return other.HiddenBy == e })
}
