package hosts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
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
	c, folders := &Catalog{byName: map[string][]*Entry{}}, projectFolders(working)
	if file != "" {
		if err := c.readNamed(file, folders); err != nil {
			return nil, err
		}
	} else {
		c.readAll(folders)
	}
	c.index()
	return c, nil
}

func (c *Catalog) readAll(folders []string) {
	var sources []source
	sources, c.Problems = discover(folders)
	for _, s := range sources {
		doc, err := readDocument(s.path)
		if err == nil {
			err = c.add(s, doc, folders)
		}
		if err != nil {
			c.Problems, c.broken = append(c.Problems, err), append(c.broken, brokenFile{s, doc, err})
		}
	}
}

func (c *Catalog) readNamed(file string, folders []string) error {
	doc, err := readDocument(file)
	if err != nil {
		return err
	}
	if doc.path, err = filepath.Abs(file); err != nil {
		return err
	}
	s := identify(doc, folders[0])
	if err := c.add(s, doc, folders); err != nil || len(c.Entries) > 0 {
		return err
	}
	// A plugin's file has its servers at the top, beside nothing else.
	s.host, s.folder = &hosts[0], filepath.Dir(doc.path)
	c.Entries = slices.DeleteFunc(s.section(doc, doc.root), func(e *Entry) bool { return e.Err != nil })
	return nil
}

func (c *Catalog) add(s source, doc document, folders []string) error {
	entries, err := s.entries(doc, folders)
	slices.SortStableFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	c.Entries = append(c.Entries, entries...)
	return err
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
}

func (s Scope) rank() int { return slices.Index([]Scope{Local, Project, User}, s) }

// Find returns the entry that a name or host:name means, and nil for a name
// that nobody has saved.
func (c *Catalog) Find(word string) (*Entry, error) {
	host, name := SplitName(word)
	entries := slices.DeleteFunc(slices.Clone(c.byName[name]), func(e *Entry) bool { return host != nil && e.Host != host })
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
	if identity := entries[0].Identity(); !slices.ContainsFunc(entries, func(e *Entry) bool { return e.Identity() != identity }) {
		return prefer(entries, func(e *Entry) bool { return e.Scope != Project })[0], nil
	}
	err := fault.Usage.Errorf("%d hosts define %s, and not in the same way", len(entries), entries[0].Name).
		WithHint("say which, as in %s", entries[0].FullName())
	for _, e := range entries {
		err.Details = append(err.Details, fmt.Sprintf("%s (%s): %s", e.FullName(), Abbreviate(e.File), fault.Excerpt(e.Summary(), 100)))
	}
	return nil, err
}

// prefer returns the entries that pass a test, or all of them if none does.
func prefer(entries []*Entry, test func(*Entry) bool) []*Entry {
	if passed := slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !test(e) }); len(passed) > 0 {
		return passed
	}
	return entries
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
	return err.WithHint("%s", cmp.Or(suggest.Hint(name, slices.Compact(slices.Sorted(slices.Values(names)))), "see mcpry servers"))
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
	return slices.DeleteFunc(slices.Clone(c.Entries), func(other *Entry) bool { return other.HiddenBy != e })
}
