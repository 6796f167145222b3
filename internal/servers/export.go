package servers

import (
	"os"
	"slices"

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
	for _, warning := range snippet.Warnings {
		o.Tap.Warnf("%s", warning)
	}
	return snippet, err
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
