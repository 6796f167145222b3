package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/term"
)

// listedServer is a row of `mcpry servers`, and an item of its JSON.
type listedServer struct {
	Name  string      `json:"name"`
	Word  string      `json:"use,omitzero"` // what to type; empty for an entry that another hides
	Host  string      `json:"host"`
	File  string      `json:"file,omitzero"`
	Scope hosts.Scope `json:"scope,omitzero"`
	hosts.View
	Server   string        `json:"server"` // its command line or URL
	PID      int           `json:"pid,omitzero"`
	Started  time.Time     `json:"started,omitzero"`
	Trusted  bool          `json:"trusted"`
	Disabled bool          `json:"disabled,omitzero"`
	HiddenBy string        `json:"hiddenBy,omitzero"`
	Error    string        `json:"error,omitzero"`
	Status   *serverStatus `json:"status,omitzero"`

	entry *hosts.Entry // nil for a warm server
}

const warmHost = "up"

func (a *app) listServers(ctx context.Context, withStatus bool, format term.Format) error {
	servers, err := a.gatherServers()
	if err != nil {
		return err
	}
	if withStatus {
		if a.probeServers(ctx, servers); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	switch {
	case format.WantsJSON():
		err = format.Print(ctx, a.console.Out, rawjson.From(servers))
	case len(servers) == 0:
		a.console.Err.Printf("no servers are saved; add one with: mcpry servers add NAME <server>\n")
	default:
		a.console.Out.Batch(func(out *term.Stream) { showServers(out, servers) })
	}
	if err == nil && slices.ContainsFunc(servers, func(s *listedServer) bool { return s.Status != nil && !s.Status.OK }) {
		return fault.ErrReported
	}
	return err
}

func (a *app) gatherServers() ([]*listedServer, error) {
	options := a.flags.server
	catalog, err := options.Catalog()
	if err != nil {
		return nil, err
	}
	approvals, err := hosts.ReadApprovals()
	for _, problem := range append(catalog.Problems, err) {
		if problem != nil {
			a.console.Warnf("%v", problem)
		}
	}
	var listed []*listedServer
	for _, e := range catalog.Entries {
		view := e.Masked()
		s := &listedServer{Name: e.Name, Host: e.Host.Name, File: e.File, Scope: e.Scope, View: view, Server: view.Summary(),
			Trusted: options.Saved.TrustsAll() || approvals.Trusts(e), Disabled: e.Disabled, entry: e}
		if e.HiddenBy != nil {
			s.HiddenBy = e.HiddenBy.File
		} else {
			s.Word = options.WordFor(catalog, e)
		}
		if e.Err != nil {
			s.Error = e.Err.Error()
		}
		listed = append(listed, s)
	}
	if options.Saved.Config == "" {
		for _, w := range servers.Warm() {
			listed = append(listed, &listedServer{Name: "@" + w.Name, Word: "@" + w.Name, Host: warmHost, Server: w.Server,
				PID: w.PID, Started: w.Started, Trusted: true})
		}
	}
	return listed, nil
}

func showServers(out *term.Stream, servers []*listedServer) {
	const widestName = 32
	width := 0
	for _, s := range servers {
		width = max(width, min(widestName, ansi.StringWidth(s.label())))
	}
	for i, s := range servers {
		if i == 0 || s.File != servers[i-1].File || s.Scope != servers[i-1].Scope {
			if i > 0 {
				out.Printf("\n")
			}
			out.Printf("%s  %s\n", term.Bold.Of(s.Host), term.Dim.Of(s.place()))
		}
		padding := strings.Repeat(" ", max(0, width-ansi.StringWidth(s.label())))
		out.Printf("  %s%s  ", term.Cyan.Of(s.label()), padding)
		if notes := s.notes(); notes != "" {
			out.Printf("%s ", term.Yellow.Of("("+notes+")"))
		}
		switch {
		case s.Status != nil:
			s.Status.show(out, strings.Repeat(" ", width+4))
		case s.Error != "":
			out.Printf("%s\n", term.Red.Of(s.Error))
		default:
			out.Printf("%s\n", s.Server)
		}
	}
}

func (s *listedServer) label() string { return cmp.Or(s.Word, s.Name) }

func (s *listedServer) place() string {
	place := hosts.Abbreviate(s.File)
	switch s.Scope {
	case hosts.Project:
		place += " (project file)"
	case hosts.Local:
		place += " (for this project)"
	case "":
		place = "running now"
	}
	return place
}

func (s *listedServer) notes() string {
	var notes []string
	if s.HiddenBy != "" {
		notes = append(notes, "hidden by "+hosts.Abbreviate(s.HiddenBy))
	}
	if s.Disabled {
		notes = append(notes, "disabled")
	}
	if !s.Trusted && s.Error == "" {
		notes = append(notes, "not approved")
	}
	if s.PID != 0 {
		notes = append(notes, fmt.Sprintf("pid %d, up %s", s.PID, time.Since(s.Started).Round(time.Second)))
	}
	return strings.Join(notes, ", ")
}
