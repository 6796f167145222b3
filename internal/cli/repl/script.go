package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/term/lineedit"
)

// runScript goes on after a failure, and ends with the exit code of the first.
func (r *REPL) runScript(ctx context.Context) error {
	var ran int
	var failures []fault.Kind
	for r.console.Out.Err() == nil {
		line := r.editor.LinesRead() + 1
		statement, err := r.readStatement(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if isBlank(statement) {
			continue
		}
		err = r.execute(ctx, statement)
		if errors.Is(err, errQuit) || ctx.Err() != nil {
			break
		}
		ran++
		if err != nil {
			failures = append(failures, fault.KindOf(err))
			r.report(fmt.Sprintf("line %d: ", line), err)
		}
	}
	r.await(ctx, r.jobs.running())
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failures = append(failures, r.jobs.failures()...)
	if len(failures) > 0 {
		return failures[0].Errorf("%d of %s failed", len(failures), display.Count(ran, "command"))
	}
	return nil
}

// readStatement returns a script's next line, and the rest of any JSON that it opens. Nothing else goes on in
// the next line: nobody is there to see that a stray quote or backslash has swallowed a command.
func (r *REPL) readStatement(ctx context.Context) (string, error) {
	first, err := r.editor.ReadPiped(ctx)
	if err != nil || isBlank(first) || isProse(first) {
		return first, err
	}
	var statement strings.Builder
	statement.WriteString(first)
	for insideJSON := lineedit.InsideJSON(); insideJSON(statement.String()); {
		line, err := r.editor.ReadPiped(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", err
		}
		if !continuesJSON(line) {
			r.editor.Unread(line)
			break
		}
		statement.WriteString("\n" + line)
	}
	return statement.String(), nil
}

// continuesJSON tells a line of JSON from a command, which starts with a name.
func continuesJSON(line string) bool {
	line = strings.TrimSpace(line)
	if end := strings.IndexAny(line, "{}[]\",:' \t"); end >= 0 {
		line = line[:end]
	}
	_, err := rawjson.Parse(line) // a number, true, false or null
	return line == "" || err == nil
}
