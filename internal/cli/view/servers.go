package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// Servers is the servers that have names, in the order of their files.
type Servers []ServerRow

// ServerRow is one of them, with its status if it was connected to.
type ServerRow struct {
	servers.Listed
	Status *session.Status `json:"status,omitzero"`
}

// JSON returns an array.
func (list Servers) JSON() rawjson.Value { return rawjson.From([]ServerRow(list)) }

// Show writes the servers under their files.
func (list Servers) Show(out, notes *term.Stream) {
	if len(list) == 0 {
		notes.Printf("no servers are saved; add one with: mcpry servers add NAME <server>\n")
		return
	}
	out.Batch(list.write)
}

func (list Servers) write(out *term.Stream) {
	const widestName = 32
	width := 0
	for _, s := range list {
		width = max(width, min(widestName, ansi.StringWidth(s.label())))
	}
	for i, s := range list {
		if i == 0 || s.File != list[i-1].File || s.Scope != list[i-1].Scope {
			if i > 0 {
				out.Printf("\n")
			}
			out.Printf("%s  %s\n", term.Bold.Of(s.Host), term.Dim.Of(s.place()))
		}
		padding := strings.Repeat(" ", max(0, width-ansi.StringWidth(s.label())))
		out.Printf("  %s%s  ", term.Cyan.Of(s.label()), padding)
		if s.Status != nil && s.Status.OK {
			writeFigures(out, s.Status, s.notes())
			continue
		}
		if notes := s.notes(); notes != "" {
			out.Printf("%s ", term.Yellow.Of("("+notes+")"))
		}
		switch {
		case s.Status != nil:
			writeFailure(out, s.Status, strings.Repeat(" ", width+4))
		case s.Error != "":
			out.Printf("%s\n", term.Red.Of(s.Error))
		case s.InHost:
			out.Printf("%s\n", term.Dim.Of("an extension, which only its host can start"))
		case s.Differs != nil:
			out.Printf("%s  %s\n", s.Server, term.Dim.Of("("+strings.Join(s.Differs, ", ")+")"))
		default:
			out.Printf("%s\n", s.Server)
		}
	}
	list.writeSummary(out)
}

// writeSummary ends a list that has statuses. Its totals leave out groups, and count a shared definition once.
func (list Servers) writeSummary(out *term.Stream) {
	var ok, failed, tools, tokens int
	isCounted := map[*session.Status]bool{}
	hasSingleServer := slices.ContainsFunc(list, func(s ServerRow) bool { return s.Members == nil })
	for _, s := range list {
		switch {
		case s.Status == nil:
		case !s.Status.OK:
			failed++
		case isCounted[s.Status], s.Members != nil && hasSingleServer:
			ok++
		default:
			ok++
			isCounted[s.Status] = true
			tools += *s.Status.Tools
			tokens += *s.Status.Tokens
		}
	}
	if ok+failed > 0 {
		out.Printf("\n%d ok, %d failed, %d not started; %s and %s in all\n", ok, failed, len(list)-ok-failed,
			largeCount(tools, "tool"), term.Bold.Of(largeCount(tokens, "token")))
	}
}

func (s ServerRow) label() string { return cmp.Or(s.Word, s.Name) }

func (s ServerRow) place() string {
	place := hosts.Abbreviate(s.File)
	switch s.Scope {
	case hosts.Project:
		place += " (project file)"
	case hosts.Local:
		place += " (for this project)"
	case hosts.Managed:
		place += " (managed)"
	case "":
		place = "running now"
	}
	return place
}

func (s ServerRow) notes() string {
	var notes []string
	if s.HiddenBy != "" {
		notes = append(notes, "hidden by "+hosts.Abbreviate(s.HiddenBy))
	}
	if s.Disabled {
		notes = append(notes, "disabled")
	}
	if !s.Trusted && s.Error == "" && !s.InHost {
		notes = append(notes, "not approved")
	}
	notes = append(notes, hosts.DescribeTools(s.Tools)...)
	if s.Keep {
		notes = append(notes, "kept")
	}
	if s.PID != 0 {
		notes = append(notes, fmt.Sprintf("pid %d, up %s", s.PID, time.Since(s.Started).Round(time.Second)))
	}
	return strings.Join(notes, ", ")
}

// writeFigures puts the notes last, so that the figures of all servers stand in columns.
func writeFigures(out *term.Stream, s *session.Status, notes string) {
	unit := "tools"
	if *s.Tools == 1 {
		unit = "tool "
	}
	out.Printf("%s  %s  %3d %s  %7s tokens  %5d ms",
		term.Green.Of("ok"), s.Revision, *s.Tools, unit, withCommas(*s.Tokens), *s.StartupMs)
	if notes != "" {
		out.Printf("  %s", term.Yellow.Of("("+notes+")"))
	}
	out.Printf("\n")
}

func writeFailure(out *term.Stream, s *session.Status, indent string) {
	out.Printf("%s  %s\n", term.Red.Of("failed"), s.Error)
	for _, line := range gist(s.Details) {
		out.Printf("%s%s\n", indent, term.Dim.Of(strings.TrimSpace(line)))
	}
	if s.Hint != "" {
		out.Printf("%s%s %s\n", indent, term.Cyan.Of("hint:"), s.Hint)
	}
}

// gist shortens the details of a failure, since a stack trace would bury the other servers.
func gist(details []string) []string {
	const most = 4
	if len(details) <= most {
		return details
	}
	if cause := fault.Cause(details); strings.Contains(cause, "Error") {
		return []string{details[0], cause}
	}
	return append(details[:1:1], details[len(details)-most+1:]...)
}

// SavedServer is a server that was added to mcpry's own list.
type SavedServer struct {
	Name string `json:"name"`
	File string `json:"file"`
	hosts.View
}

// JSON returns it as `servers` lists it.
func (s SavedServer) JSON() rawjson.Value { return rawjson.From(s) }

// Show says what was saved.
func (s SavedServer) Show(_, notes *term.Stream) {
	notes.Printf("saved %s in %s: %s\n", term.Bold.Of(s.Name), hosts.Abbreviate(s.File), s.Summary())
	if s.Cwd != "" {
		notes.Printf("it runs in %s\n", hosts.Abbreviate(s.Cwd))
	}
	if s.Keep {
		notes.Printf("all sessions share one process, which starts when it is first used\n")
	}
	if !s.Tools.IsZero() {
		notes.Printf("its filter: %s\n", strings.Join(hosts.DescribeTools(s.Tools), ", "))
	}
}

// RemovedServer is a server that was taken out of mcpry's own list.
type RemovedServer struct {
	Name string `json:"name"`
	File string `json:"file"`
}

// JSON returns its name and file.
func (r RemovedServer) JSON() rawjson.Value { return rawjson.From(r) }

// Show says what was removed.
func (r RemovedServer) Show(_, notes *term.Stream) {
	notes.Printf("removed %s from %s\n", term.Bold.Of(r.Name), hosts.Abbreviate(r.File))
}

// Snippet is a server as another host wants it.
type Snippet hosts.Snippet

// JSON returns the text to paste, and what is known about it.
func (s Snippet) JSON() rawjson.Value { return rawjson.From(s) }

// Show writes the text to paste.
func (s Snippet) Show(out, notes *term.Stream) {
	out.Lines(s.Text)
	if s.Relayed != "" {
		notes.Printf("%s has no field for %s, so it goes through mcpry serve\n", s.Host, s.Relayed)
	}
	if s.File != "" && out.IsTerminal() {
		notes.Printf("%s\n", term.Dim.Of("merge this into "+hosts.Abbreviate(s.File)))
	}
}
