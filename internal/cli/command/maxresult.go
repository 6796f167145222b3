package command

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpry/internal/check"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/secret"
)

// present shows a result, or only its start and end if it is longer than --max-result allows.
func (env *Env) present(ctx context.Context, result view.Result, o Options) error {
	if o.MaxResult == 0 {
		return view.Present(ctx, env.Console, o.Format, result)
	}
	text, filterErr := view.Render(ctx, o.Format, result)
	limit := bytesFor(o.MaxResult, text)
	if len(text) <= limit {
		return view.Present(ctx, env.Console, o.Format, result)
	}
	out := env.Console.Out
	path, err := keepWhole(text)
	if err != nil { // the call may not be one to make twice
		out.Text(text)
		return fault.Failed.Errorf("cannot keep the result in a file, so it was printed whole: %w", err).
			WithHint("set TMPDIR to a folder that you can write to")
	}
	size := display.Size(len(text))
	if out.IsTerminal() { // a secret that is cut in two could not be found afterwards
		text = secret.Mask(text)
	}
	out.Lines(display.StartAndEnd(text, limit))
	env.Console.Err.Printf("the result was cut; the whole (%s) is in %s\n", size, path)
	return filterErr
}

// bytesFor returns how many bytes of a text's start and end make about so many tokens. It counts a sample,
// because prose has three times as many bytes to a token as base64 has.
func bytesFor(tokens int, text string) int {
	if len(text) <= tokens {
		return len(text)
	}
	const usualBytesPerToken, largestSample = 4, 64 << 10
	sample := display.StartAndEnd(text, min(tokens*usualBytesPerToken, largestSample))
	return tokens * len(sample) / max(check.TokensIn(sample), 1)
}

// keepWhole writes a text to a file that only the user can read, and removes those of earlier days. They are in
// the temporary folder, where even an agent in a sandbox may write.
func keepWhole(text string) (path string, _ error) {
	const prefix, lifetime = "mcpry-result-", 24 * time.Hour
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(filepath.Join(os.TempDir(), entry.Name())) // it may be another user's
		}
	}
	file, err := os.CreateTemp("", prefix+"*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), cmp.Or(err, file.Close())
}
