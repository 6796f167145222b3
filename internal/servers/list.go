package servers

import (
	"cmp"
	"context"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/warm"
)

// Listed is a server that has a name: a saved one, or one that is up.
type Listed struct {
	Name  string      `json:"name"`
	Word  string      `json:"use,omitzero"` // what to type; empty for an entry that another hides
	Host  string      `json:"host"`
	File  string      `json:"file,omitzero"`
	Scope hosts.Scope `json:"scope,omitzero"`
	hosts.View
	Server   string    `json:"server"` // its command line or URL
	PID      int       `json:"pid,omitzero"`
	Started  time.Time `json:"started,omitzero"`
	Trusted  bool      `json:"trusted"`
	Disabled bool      `json:"disabled,omitzero"`
	HiddenBy string    `json:"hiddenBy,omitzero"`
	Error    string    `json:"error,omitzero"`
	InHost   bool      `json:"inHost,omitzero"` // only its host can start it
	// Differs tells it apart from others whose Server is the same.
	Differs []string `json:"differs,omitempty"`

	Entry   *hosts.Entry `json:"-"` // nil for a server that is up
	IsNamed bool         `json:"-"` // the user asked for it
}

// MayStart reports whether the server may be started without the user naming it.
func (l Listed) MayStart() bool { return l.Trusted && !l.Disabled && l.HiddenBy == "" && !l.InHost }

// List returns every server that has a name, and starts none. A file that cannot be read is a warning.
func (o Options) List() ([]Listed, error) {
	catalog, err := o.Catalog()
	if err != nil {
		return nil, err
	}
	for _, problem := range catalog.Problems {
		o.Tap.Warnf("%v", problem)
	}
	approvals, err := hosts.ReadApprovals()
	if err != nil {
		o.Tap.Warnf("%v", err)
	}
	differences := hosts.Differences(catalog.Entries)
	var all []Listed
	for _, entry := range catalog.Entries {
		listed := o.listEntry(catalog, entry)
		listed.Trusted = o.Saved.TrustsAll() || approvals.Trusts(entry)
		listed.Differs = differences[entry]
		all = append(all, listed)
	}
	if o.Saved.Config != "" {
		return all, nil
	}
	for _, w := range warm.List() {
		word := "@" + w.Name
		all = append(all, Listed{
			Name: word, Word: word, Host: "up", Server: w.Server, PID: w.PID, Started: w.Started, Trusted: true,
		})
	}
	return all, nil
}

// ListNamed is List for some servers. "HOST:" stands for all of that host's, and no word for all.
func (o Options) ListNamed(words []string) ([]Listed, error) {
	o = o.ReadingOnce()
	all, err := o.List()
	if err != nil || len(words) == 0 {
		return all, err
	}
	isWanted := make([]bool, len(all))
	for _, word := range words {
		entry, err := o.FindSaved(word)
		if err != nil && entry == nil {
			return nil, err
		}
		host, isKnown := wholeHost(word), false
		for i, listed := range all {
			isNamed := listed.Word == word || entry != nil && listed.Entry == entry
			if isNamed || host != nil && listed.Host == host.Name {
				isKnown, isWanted[i] = true, true
				all[i].IsNamed = listed.IsNamed || isNamed
			}
		}
		if !isKnown {
			return nil, fault.Usage.Errorf("no server is listed as %q", Name{Word: word}.Masked()).
				WithHint("%s", cmp.Or(suggest.Hint(word, o.SavedNames()), "see mcpry servers"))
		}
	}
	var wanted []Listed
	for i, listed := range all {
		if isWanted[i] {
			wanted = append(wanted, listed)
		}
	}
	return wanted, nil
}

// ReplaceMember has a group dial another server in the place of one of its Members.
func (s *Server) ReplaceMember(i int, dialer transport.Dialer) { s.group.Members[i].Dialer = dialer }

func (o Options) listEntry(catalog *hosts.Catalog, e *hosts.Entry) Listed {
	view := e.Masked()
	listed := Listed{
		Name: e.Name, Host: e.Host.Name, File: e.File, Scope: e.Scope,
		View: view, Server: view.Summary(), Disabled: e.Disabled, InHost: e.InHost, Entry: e,
	}
	if e.Keep {
		if keeper, isRunning := warm.FindKept(e.Name); isRunning {
			listed.PID, listed.Started = keeper.PID, keeper.Started
		}
	}
	if e.HiddenBy != nil {
		listed.HiddenBy = e.HiddenBy.File
	} else {
		listed.Word = o.WordFor(catalog, e)
	}
	if e.Err != nil && !e.InHost {
		listed.Error = e.Err.Error()
	}
	return listed
}

// ResolveUnattended is Resolve for a server that the user has not asked for in so many words: nothing is
// asked or printed, and no login starts. entry, which must be trusted, is nil where word is no saved name.
func (o Options) ResolveUnattended(ctx context.Context, word string, entry *hosts.Entry) (*Server, error) {
	o.Prompter, o.Tap = nil, nil
	o.Remote.Login = auth.Options{Timeout: auth.DefaultTimeout}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case entry == nil:
		return o.Resolve(ctx, Name{Word: word})
	case entry.Err != nil:
		return nil, entry.Err
	}
	return o.ResolveEntry(ctx, word, entry)
}
