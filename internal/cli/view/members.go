package view

import (
	"cmp"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// Overview shows all that a server offers, each in brief.
type Overview struct {
	session.Members
	Label string // stands in for a name that the server does not give
}

// JSON returns a snapshot. It is indented in a pipe too, since its changes are read in git.
func (o Overview) JSON() rawjson.Value { return rawjson.MustParse(term.Indent(o.Members.JSON())) }

// Show writes the server's name, and then its lists.
func (o Overview) Show(out, _ *term.Stream) {
	out.Batch(func(out *term.Stream) {
		out.Printf("%s %s\n\n", term.Bold.Of(cmp.Or(o.Server.Name(), o.Label)), term.Dim.Of(o.Server.Version()))
		List{Members: o.Members}.show(out, showBriefly)
	})
}

// List shows items with their parameters.
type List struct {
	session.Members
	Glob string // that they were chosen by, if any
}

// JSON returns the items as one array.
func (l List) JSON() rawjson.Value { return mcp.ItemsJSON(l.Items()) }

// Show writes each list under its title.
func (l List) Show(out, _ *term.Stream) {
	out.Batch(func(out *term.Stream) { l.show(out, showWithParameters) })
}

func (l List) show(out *term.Stream, showItem func(*term.Stream, *mcp.List, mcp.Item)) {
	for i, listing := range l.Listings {
		if listing.List == mcp.Templates && len(listing.Items) == 0 && !listing.Failed() {
			continue
		}
		if i > 0 {
			out.Printf("\n")
		}
		title := term.Bold.Of(strings.ToUpper(listing.List.Noun) + "S")
		if listing.Failed() {
			out.Printf("%s\n  %s %v\n", title, term.Red.Of("Error:"), listing.Err)
			continue
		}
		out.Printf("%s (%d)\n", title, len(listing.Items))
		if len(listing.Items) == 0 {
			out.Printf("  %s\n", term.Dim.Of(l.whyEmpty(listing)))
		}
		for _, item := range listing.Items {
			showItem(out, listing.List, item)
		}
	}
}

func (l List) whyEmpty(listing session.Listing) string {
	switch {
	case listing.Err != nil:
		return "None available: the server does not support " + listing.List.Capability
	case l.Glob != "":
		return "None match " + l.Glob
	}
	return "None available"
}

// Details shows items in full, each with an example.
type Details struct {
	List
	// Line returns the command that runs a step, as it is typed where the user is.
	Line func(session.Step) []string
}

// Show writes each item.
func (d Details) Show(out, _ *term.Stream) {
	out.Batch(func(out *term.Stream) {
		for _, listing := range d.Listings {
			for _, item := range listing.Items {
				d.showItem(out, listing.List, item)
			}
		}
	})
}
