package lineedit

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/sys/userdir"
	"mcpry/internal/term"
)

// A history file is this header, then a JSON string a line, oldest first.
const (
	historyVersion = 1
	historyHeader  = `{"version":1}` + "\n"

	historyEntries = 1000     // kept, when the file has grown to twice as many
	longestStored  = 16 << 10 // a longer entry is recalled in this run only
)

// history is the entries of this run and of earlier ones.
type history struct {
	console *term.Console
	path    string // "" when nothing is stored
	entries []string
}

func openHistory(console *term.Console, name string) *history {
	h := &history{console: console}
	if name != "" {
		h.check(h.load(name))
	}
	return h
}

// check gives up on the file at its first failure. The prompt works without it.
func (h *history) check(err error) {
	if err != nil {
		h.console.Warnf("history is not saved: %v", err)
		h.path = ""
	}
}

func (h *history) load(name string) (err error) {
	h.path, err = userdir.Path(name)
	if err != nil {
		return err
	}
	data, err := textfile.Read(h.path)
	if errors.Is(err, os.ErrNotExist) {
		_, err = userdir.Prepare(name)
	}
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(data)) {
		switch value, err := rawjson.Parse(line); {
		case err != nil: // cut short by a crash
		case value.Kind() == rawjson.KindString:
			h.entries = append(h.entries, value.Text())
		case value.Get("version").Int() > historyVersion:
			return fmt.Errorf("%s is from a newer mcpry", h.path)
		}
	}
	if len(h.entries) <= 2*historyEntries {
		return nil
	}
	h.entries = h.entries[len(h.entries)-historyEntries:]
	kept := []byte(historyHeader)
	for _, entry := range h.entries {
		kept = append(kept, historyLine(entry)...)
	}
	return savefile.Replace(h.path, kept)
}

// add leaves out an entry that starts with a space, as shells do, for one that holds a secret.
func (h *history) add(entry string) {
	entry = strings.TrimRight(entry, " \n")
	if entry == "" || entry[0] == ' ' || len(h.entries) > 0 && entry == h.entries[len(h.entries)-1] {
		return
	}
	h.entries = append(h.entries, entry)
	if h.path != "" && len(entry) <= longestStored {
		h.check(h.store(historyLine(entry)))
	}
}

// store appends with one write, so that several prompts can share the file.
func (h *history) store(line string) error {
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		line = historyHeader + line
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}

func historyLine(entry string) string { return rawjson.String(withoutSecrets(entry)).Raw() + "\n" }

// withoutSecrets masks word by word, since quotes and backslashes may respell a secret.
func withoutSecrets(entry string) string {
	words, _ := Words(entry)
	for _, word := range slices.Backward(words) {
		masked := secret.MaskArgument(word.Text)
		if masked == word.Text {
			continue
		}
		if entry[word.Start:word.End] != word.Text {
			masked = escape(masked)
		}
		entry = entry[:word.Start] + masked + entry[word.End:]
	}
	return secret.Mask(entry)
}
