package lineedit

import (
	"bytes"
	"cmp"
	"os"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// screen keeps a frame at the end of a terminal, and puts what is written to it above.
type screen struct {
	device *os.File

	mu      sync.Mutex
	shown   *frame // nil while nothing is drawn
	partial []byte // output that waits for the end of its line
	closed  bool
}

func (s *screen) size() (width, height int) {
	width, height, _ = term.GetSize(int(s.device.Fd()))
	return max(cmp.Or(width, 80), 2), cmp.Or(height, 24)
}

// print ignores failure: a terminal that has gone ends the reading of keys.
func (s *screen) print(text string) { _, _ = s.device.WriteString(text) }

func (s *screen) open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = false
	s.print("\r" + ansi.EraseLineRight + ansi.SetModeBracketedPaste) // over the echo of what was typed ahead
}

// close removes the frame, unless it was left.
func (s *screen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.print(s.erase() + ansi.ResetModeBracketedPaste + string(s.partial))
	s.closed = true
	s.shown = nil
	s.partial = nil
}

func (s *screen) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return s.device.Write(output)
	}
	end := bytes.LastIndexByte(output, '\n') + 1
	if end > 0 {
		text := s.erase() + string(s.partial) + string(output[:end])
		s.partial = nil
		if s.shown != nil {
			text += s.paint(*s.shown)
		}
		s.print(text)
	}
	s.partial = append(s.partial, output[end:]...)
	return len(output), nil
}

func (s *screen) draw(f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if added, ok := s.addition(f); ok {
		s.print(added)
	} else {
		s.print(s.erase() + s.paint(f))
	}
	s.shown = &f
}

// leave draws an entry for the last time, whole, and moves below it.
func (s *screen) leave(prompt, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := frame{prompt: prompt, before: text}
	width, _ := s.size()
	rows, end := f.layout(width)
	added, ok := s.addition(f)
	if !ok {
		added = s.erase() + join(rows)
	}
	if end.column > 0 || end.row == 0 {
		added += "\n"
	}
	s.print(added)
	s.shown = nil
}

func (s *screen) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.print(ansi.CursorHomePosition + ansi.EraseEntireScreen)
	s.shown = nil
}

// addition returns what turns the frame shown into f, if f only adds to the end
// of its row. Plain typing is thus merely echoed, which suits screen readers and slow links.
func (s *screen) addition(f frame) (string, bool) {
	old := s.shown
	if old == nil || old.prompt != f.prompt || !strings.HasPrefix(f.before, old.before) {
		return "", false
	}
	if old.after+f.after != "" || len(old.below)+len(f.below) > 0 {
		return "", false
	}
	width, _ := s.size()
	oldRows, _ := old.layout(width)
	rows, _ := f.layout(width)
	if last := len(rows) - 1; len(rows) == len(oldRows) {
		return strings.CutPrefix(rows[last].text, oldRows[last].text)
	}
	return "", false
}

// erase works at the present width, since terminals wrap their rows anew on a resize.
func (s *screen) erase() string {
	if s.shown == nil {
		return ""
	}
	_, cursor := s.shown.window(s.size())
	// From the second column, because tmux takes an erase from its corner for a page to keep.
	return up(cursor.row) + ansi.CursorHorizontalAbsolute(2) + ansi.EraseScreenBelow + "\r" + ansi.EraseLineRight
}

func (s *screen) paint(f frame) string {
	rows, cursor := f.window(s.size())
	if f.after == "" && len(f.below) == 0 {
		return join(rows)
	}
	return join(rows) + up(len(rows)-1-cursor.row) + ansi.CursorHorizontalAbsolute(cursor.column+1)
}

func up(rows int) string {
	if rows == 0 {
		return ""
	}
	return ansi.CursorUp(rows)
}
