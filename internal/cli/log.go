package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/term"
)

func (a *app) logCommand() *cobra.Command {
	var options logOptions
	cmd := &cobra.Command{
		Use:   "log <recording>",
		Short: "Show a recording's requests, each with its reply and duration",
		Long: `Show a recording's requests, each with its reply and duration.

--trace shows the messages whole, and --json prints the recording's own lines.`,
		Example: examples(`call demo echo message=hi --record trace.jsonl`, `log trace.jsonl --method 'tools/*'`),
		Args:    exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return showLog(cmd.Context(), a.console, args[0], options)
		},
	}
	command.BindFormat(cmd.Flags(), &options.Format)
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "go on showing what is appended")
	cmd.Flags().StringArrayVar(&options.Methods, "method", nil,
		"show only methods that match this `GLOB`, and their replies")
	cmd.Flags().BoolVar(&options.Full, "trace", false, "show each message whole")
	return cmd
}

// logOptions are the flags of log.
type logOptions struct {
	term.Format
	Follow  bool
	Full    bool
	Methods []string // globs
}

// showLog shows a recording.
func showLog(ctx context.Context, console *term.Console, path string, o logOptions) error {
	reader, err := recording.Open(path)
	if err != nil {
		return err
	}
	defer reader.Close()
	viewer := logViewer{logOptions: o, connections: map[string]*term.WireLog{}}
	for err == nil && console.Out.Err() == nil {
		console.Out.Batch(func(out *term.Stream) { err = viewer.showSome(ctx, out, reader) })
		if errors.Is(err, io.EOF) && o.Follow {
			transport.Sleep(ctx, 100*time.Millisecond)
			err = nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if reader.Damaged > 0 {
		console.Warnf("skipped %s of %s", display.Count(reader.Damaged, "damaged line"), path)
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
	logOptions
	connections map[string]*term.WireLog
	current     string
}

// showSome shows as many entries as are worth one write.
func (v *logViewer) showSome(ctx context.Context, out *term.Stream, reader *recording.Reader) error {
	const batch = 500
	for range batch {
		entry, err := reader.Next()
		if err != nil {
			return err
		}
		if err := v.show(ctx, out, entry); err != nil {
			return err
		}
	}
	return nil
}

func (v *logViewer) show(ctx context.Context, out *term.Stream, entry recording.Entry) error {
	log := v.connections[entry.Connection]
	if log == nil {
		log = &term.WireLog{Full: v.Full}
		v.connections[strings.Clone(entry.Connection)] = log
	}
	line := log.Describe(entry.Event)
	isWanted := func(glob string) bool { return line.Method != "" && filter.Match(line.Method, glob) }
	if len(v.Methods) > 0 && !slices.ContainsFunc(v.Methods, isWanted) {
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
