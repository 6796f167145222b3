package view

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/skill"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// Skills shows the entries of a server's skills.
type Skills []mcp.Item

// JSON returns the entries as they came.
func (s Skills) JSON() rawjson.Value { return mcp.ItemsJSON(s) }

// Show writes each skill's name, URI, description and size.
func (s Skills) Show(out, _ *term.Stream) {
	out.Batch(func(out *term.Stream) {
		out.Printf("%s (%d)\n", term.Bold.Of("SKILLS"), len(s))
		if len(s) == 0 {
			out.Printf("  %s\n", term.Dim.Of("None listed; the server may still have some that are found by URI"))
		}
		for _, entry := range s {
			listed, err := skill.Parse(entry.JSON)
			out.Printf("  %s %s\n", term.Cyan.Of(cmp.Or(listed.Name, "(no name)")), term.Dim.Of("("+listed.URI+")"))
			showDescription(out, "    ", listed.Description)
			if err != nil {
				out.Printf("    %s %v\n", term.Red.Of("Invalid:"), err)
			} else {
				out.Printf("    %s\n", term.Dim.Of(extentOf(listed)))
			}
		}
	})
}

func extentOf(s skill.Skill) string {
	if s.Dynamic {
		return "Made on demand, so it has no digests"
	}
	size := 0
	for _, file := range s.Files {
		size += file.Size
	}
	return display.Count(len(s.Files), "file") + ", " + display.Size(size)
}

// SkillFile shows one file of a skill.
type SkillFile struct {
	session.SkillFile
	Server string // the user's name for it, since a skill is known by its server and its URI
	// Binary lets bytes that are no text into a pipe. Without it they are only described.
	Binary bool
}

func (s SkillFile) isText() bool { return utf8.Valid(s.Content) && !bytes.ContainsRune(s.Content, 0) }

// JSON returns the file with its skill's entry.
func (s SkillFile) JSON() rawjson.Value {
	file := rawjson.From(struct {
		Server   string        `json:"server"`
		Skill    rawjson.Value `json:"skill"`
		URI      string        `json:"uri"`
		Size     int           `json:"size"`
		Digest   string        `json:"digest"`
		Verified bool          `json:"verified"`
	}{s.Server, s.Skill.JSON, s.File.URI, len(s.Content), skill.Digest(s.Content), !s.Skill.Dynamic})
	if s.isText() {
		return file.With("text", rawjson.String(string(s.Content)))
	}
	return file.With("blob", rawjson.From(s.Content))
}

// Show writes the file as it is, and notes where it is from and what was verified.
func (s SkillFile) Show(out, notes *term.Stream) {
	notes.Batch(s.showNotes)
	switch {
	case s.Binary && !out.IsTerminal():
		out.Text(string(s.Content))
	case s.isText():
		out.Lines(string(s.Content))
	default:
		notes.Printf("The file is not text; send it to a file or a pipe from the shell.\n")
	}
}

func (s SkillFile) showNotes(notes *term.Stream) {
	row := func(label, text string) { notes.Printf("%s %s\n", term.Bold.Of(label), text) }
	isMain := s.File.Path == skill.MainFile
	row("From:        ", s.Server+", "+s.File.URI)
	if s.Skill.Dynamic {
		row("Not verified:", "size and digest, since the skill is made on demand")
	} else {
		row("Size:        ", largeCount(s.File.Size, "byte")+", verified")
		row("Digest:      ", s.File.Digest+", verified")
	}
	if !isMain {
		return
	}
	row("Front matter:", "verified")
	for _, file := range s.Skill.Files {
		if file.Path != skill.MainFile {
			row("Also has:    ", file.Path+" ("+display.Size(file.Size)+")")
		}
	}
}
