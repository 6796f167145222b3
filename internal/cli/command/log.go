package command

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/match"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/term"
)

// LogOptions are the flags of log.
type LogOptions struct {
	term.Format
	Follow  bool
	Full    bool
	Methods []string // globs
}

// Log shows a recording.
func Log(ctx context.Context, console *term.Console, path string, o LogOptions) error {
	reader, err := recording.Open(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	viewer := logViewer{LogOptions: o, connections: map[string]*term.WireLog{}}
	for err == nil && console.Out.Err() == nil {
		const batch = 500
		console.Out.Batch(func(out *term.Stream) {
			for shown := 0; shown < batch && err == nil; shown++ {
				var entry recording.Entry
				if entry, err = reader.Next(); err == nil {
					err = viewer.show(ctx, out, entry)
				}
			}
		})
		if errors.Is(err, io.EOF) && o.Follow {
			transport.Sleep(ctx, 100*time.Millisecond)
			err = nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if reader.Damaged > 0 {
		console.Warnf("skipped %s of %s", term.Count(reader.Damaged, "damaged line"), path)
	}
	if reader.CutShort() {
		console.Warnf("the last line of %s is cut short", path)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type logViewer struct {
	LogOptions
	connections map[string]*term.WireLog
	current     string
}

func (v *logViewer) show(ctx context.Context, out *term.Stream, entry recording.Entry) error {
	log := v.connections[entry.Connection]
	if log == nil {
		log = &term.WireLog{Full: v.Full}
		v.connections[strings.Clone(entry.Connection)] = log
	}
	line := log.Describe(entry.Event)
	if len(v.Methods) > 0 && !slices.ContainsFunc(v.Methods, func(glob string) bool { return line.Method != "" && match.Match(line.Method, glob) }) {
		return nil
	}
	if v.WantsJSON() {
		return v.Print(ctx, out, entry.JSON)
	}
	if line.Text == "" {
		return nil
	}
	at := entry.Time.Local()
	if entry.Connection != v.current {
		v.current = entry.Connection
		out.Printf("%s\n", term.Bold.Of("connection "+entry.Connection+", "+at.Format(time.DateOnly)))
	}
	if m := entry.Message; m != nil && m.Result.Exists() && !v.Full {
		line.Text += " " + fault.Excerpt(m.Result.Raw(), 120)
	}
	line.Print(out, at.Format("15:04:05.000 "))
	return nil
}
