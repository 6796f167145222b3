package command

import (
	"context"
	"path/filepath"
	"slices"

	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/session"
	"mcpry/internal/sys/paths"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/term"
)

const standardOutput = "-"

// checkOutput finds a bad -o before the call, whose result might otherwise be lost.
func (o Options) checkOutput() error {
	if o.Output == standardOutput && o.MaxResult > 0 {
		return fault.Usage.Errorf("-o - writes the whole result, so --max-result cannot cut it").
			WithHint("leave out one of them")
	}
	if o.Output == "" || o.Output == standardOutput || paths.IsFolder(o.Output) {
		return nil
	}
	return savefile.Check(o.Output, o.Force)
}

func binariesOf(step session.Step) []mcp.Content {
	return slices.DeleteFunc(step.Contents(), func(c mcp.Content) bool { return !c.IsBinary() })
}

// part is the contents of one file.
type part struct {
	mediaType string
	data      []byte
}

// save writes a step's result where -o says, and returns what is left to show.
func (env *Env) save(ctx context.Context, step session.Step, result view.Result, o Options) (view.Result, error) {
	o.JSON = o.JSON || o.Data
	parts, isWhole, err := partsOf(ctx, step, result, o.Format)
	if err == nil {
		err = env.writeParts(parts, o)
	}
	switch {
	case o.Output == standardOutput:
		return nil, err
	case err != nil: // the call may not be one to make twice
		return view.Unfiltered{Result: view.Raw(step.Result)}, err
	case isWhole:
		return nil, nil
	}
	return view.Step{Step: step}, nil
}

// partsOf returns a result's binary content, or else its text, and whether that is all there is to see.
func partsOf(
	ctx context.Context, step session.Step, result view.Result, format term.Format,
) (parts []part, isWhole bool, _ error) {
	contents, binaries, isRead := step.Contents(), binariesOf(step), step.Verb == session.VerbRead
	if isRead && len(contents) == 1 { // exactly, with no newline added
		binaries = contents
	}
	if format.WantsJSON() || len(binaries) == 0 {
		text, err := view.Render(ctx, format, result)
		if format.WantsJSON() {
			return []part{{"application/json", []byte(text)}}, true, err
		}
		return []part{{"text/plain", []byte(text)}}, true, err
	}
	for _, c := range binaries {
		data, err := c.Bytes()
		if err != nil {
			return nil, false, err
		}
		parts = append(parts, part{c.MIMEType, data})
	}
	return parts, isRead, nil
}

// writeParts writes the first part to the path given, and numbers the later ones. In a folder, each gets the
// next free name.
func (env *Env) writeParts(parts []part, o Options) error {
	if o.Output == standardOutput {
		if env.Console.Out.IsTerminal() {
			return fault.Usage.Errorf("-o - is for a pipe, not a terminal")
		}
		for _, p := range parts {
			env.Console.Out.Text(string(p.data))
		}
		return nil
	}
	inFolder := paths.IsFolder(o.Output)
	for i, p := range parts {
		path := savefile.Numbered(o.Output, i+1)
		var err error
		switch {
		case inFolder:
			name := mcp.FileName(p.mediaType)
			path, err = savefile.WriteNew(filepath.Join(o.Output, name), p.data, 0o666)
		case i > 0 && !o.Force:
			path, err = savefile.WriteNew(o.Output, p.data, 0o666)
		default:
			err = savefile.Write(path, p.data, 0o666, o.Force)
		}
		if err != nil {
			return err
		}
		env.Console.Err.Printf("saved %s (%s)\n", path, display.Size(len(p.data)))
	}
	return nil
}
