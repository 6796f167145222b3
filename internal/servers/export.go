package servers

import (
	"os"
	"slices"
	"strings"

	"mcpry/internal/servers/hosts"
)

// Export writes a saved server as another host wants it. What the user must mend by hand goes to the tap.
func (o Options) Export(word string, host *hosts.Host) (hosts.Snippet, error) {
	catalog, err := o.Catalog()
	if err != nil {
		return hosts.Snippet{}, err
	}
	entry, err := catalog.Find(word)
	if err != nil {
		return hosts.Snippet{}, err
	}
	if entry == nil {
		return hosts.Snippet{}, catalog.Missing(word)
	}
	self, err := os.Executable()
	if err != nil {
		return hosts.Snippet{}, err
	}
	exported := *entry
	if entry.Members != nil || entry.Keep { // only mcpry knows what a group is, or can share a process
		exported.Definition = hosts.Definition{Command: plainWords([]string{self, "serve", entry.FullName()})}
		exported.Env = entry.Variables()
	} else {
		exported.Definition, err = withFullCommand(portable(entry))
		exported.Tools = unbind(entry.Tools, entry.Name, entry.FullName())
	}
	if err != nil {
		return hosts.Snippet{}, err
	}
	snippet, err := host.Export(exported, self)
	if entry.Scope == hosts.Project && !o.Saved.Trust {
		o.Tap.Warnf("this comes from the project file %s; read it before you paste it", hosts.Abbreviate(entry.File))
	}
	if borrowed := borrowedFrom(host, catalog, entry, map[*hosts.Entry]bool{}); borrowed != nil {
		o.Tap.Warnf("%[1]s needs entries of %[2]s (%[3]s); before you remove them there, copy each with "+
			"`mcpry servers add NAME %[2]s:NAME`, and make the group of the copies",
			entry.Name, host.Name, strings.Join(borrowed, ", "))
	}
	for _, warning := range snippet.Warnings {
		o.Tap.Warnf("%s", warning)
	}
	return snippet, err
}

// borrowedFrom returns the members of a group, at any depth, that only a host's own settings define.
func borrowedFrom(host *hosts.Host, c *hosts.Catalog, group *hosts.Entry, seen map[*hosts.Entry]bool) (words []string) {
	seen[group] = true
	for _, word := range group.Members {
		member, _ := c.Find(word)
		if wholeHost(word) == host || member != nil && member.Host == host && !member.IsOwn() {
			words = append(words, word)
		} else if member != nil && !seen[member] {
			words = append(words, borrowedFrom(host, c, member, seen)...)
		}
	}
	return words
}

// withFullCommand returns a definition for a host that has neither the user's PATH nor mcpry's way with scripts.
func withFullCommand(d hosts.Definition) (hosts.Definition, error) {
	if d.URL != nil {
		return d, nil
	}
	program, ok := d.Command[0].Literal()
	if !ok {
		return d, nil
	}
	o := Options{Base: os.TempDir()} // as from anywhere but the project
	if path, ok := d.Env["PATH"].Literal(); ok && path != "" {
		o.Env = []string{"PATH=" + path}
	}
	server, err := o.command([]string{program})
	if err != nil {
		return d, err
	}
	d.Command = slices.Concat(plainWords(server.Command.Args), d.Command[1:])
	return d, nil
}
