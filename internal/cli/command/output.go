package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/term"
)

const standardOutput = "-"

// checkOutput finds a bad -o before the call, whose result might otherwise be lost.
func (o Options) checkOutput() error {
	if o.Output == "" || o.Output == standardOutput || isFolder(o.Output) {
		return nil
	}
	return savefile.Check(o.Output, o.Force)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// present prints or saves a step's result, as the flags ask.
func (s *Session) present(ctx context.Context, step Step, o Options, show func(*Session, Step) error) error {
	display := func(to *Session) error {
		if o.WantsJSON() {
			return o.Print(ctx, to.Console.Out, step.Result)
		}
		return show(to, step)
	}
	if o.Output == "" || toolFailure(step) != nil { // an error message must not replace a file
		return display(s)
	}
	binaries := slices.DeleteFunc(step.Contents(), func(c mcp.Content) bool { return !c.IsBinary() })
	var err error
	if len(binaries) == 0 || o.WantsJSON() {
		err = s.saveText(step, o, display)
	} else if err = s.saveBinaries(binaries, o); err == nil && o.Output != standardOutput && step.Verb != VerbRead {
		return display(s)
	}
	if err != nil && o.Output != standardOutput {
		s.Console.Out.JSON(step.Result) // the call may not be one to make twice
	}
	return err
}

func (s *Session) saveText(step Step, o Options, display func(*Session) error) error {
	if contents := step.Contents(); step.Verb == VerbRead && len(contents) == 1 && !o.WantsJSON() {
		return s.save(o, 0, contents[0].MIMEType, []byte(contents[0].Text.Text())) // exactly, with no newline added
	}
	var text strings.Builder
	if err := display(&Session{Console: term.NewConsole(nil, &text, io.Discard), InREPL: true}); err != nil {
		return err
	}
	mediaType := "text/plain"
	if o.WantsJSON() {
		mediaType = "application/json"
	}
	return s.save(o, 0, mediaType, []byte(text.String()))
}

func (s *Session) saveBinaries(binaries []mcp.Content, o Options) error {
	for i, c := range binaries {
		data, err := c.Bytes()
		if err == nil {
			err = s.save(o, i, c.MIMEType, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// extensions is a closed list, so that a server cannot choose one such as .exe.
var extensions = map[string]string{
	"application/json": ".json", "application/pdf": ".pdf", "audio/mpeg": ".mp3", "audio/wav": ".wav", "image/gif": ".gif",
	"image/jpeg": ".jpg", "image/png": ".png", "image/webp": ".webp", "text/markdown": ".md", "text/plain": ".txt",
}

// save writes the nth file of a result. The first goes to the path given.
// Later ones, and those in a folder, get the next free number.
func (s *Session) save(o Options, nth int, mediaType string, data []byte) error {
	path, force := o.Output, o.Force
	if path == standardOutput {
		if s.Console.Out.IsTerminal() {
			return fault.Usage.Errorf("-o - is for a pipe, not a terminal")
		}
		s.Console.Out.Text(string(data))
		return nil
	}
	if inFolder := isFolder(path); inFolder || nth > 0 {
		if inFolder {
			path = filepath.Join(path, "output"+cmp.Or(extensions[mediaType], ".bin"))
		}
		path, force = freeName(path), false
	}
	if err := savefile.Write(path, data, 0o666, force); err != nil {
		return err
	}
	s.Console.Err.Printf("saved %s (%s)\n", path, term.Size(len(data)))
	return nil
}

func freeName(path string) string {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension)
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}
