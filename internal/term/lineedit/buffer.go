package lineedit

import (
	"context"
	"io"
	"math"

	readline "github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/keys"
)

// buffer is the text being edited, with its cursor, undo steps and place in the history.
type buffer struct {
	cells *readline.Buffer
}

// buffers makes an editor's buffers, which share the text that was last cut.
type buffers struct {
	library readline.Editor
}

// with calls use with an empty buffer. The library lends one only to the
// command of a key, so it gets a terminal on which one key is pressed.
func (b *buffers) with(ctx context.Context, past *history, use func(buffer)) {
	b.library.Tty, b.library.Writer, b.library.History = unseenTerminal{}, io.Discard, past
	b.library.BindKey(keys.Enter, readline.AnonymousCommand(func(_ context.Context, cells *readline.Buffer) readline.Result {
		use(buffer{cells})
		return readline.ENTER
	}))
	_, _ = b.library.ReadLine(ctx) // it fails only where its terminal does
}

// unseenTerminal is so wide that the library never scrolls.
type unseenTerminal struct{}

func (unseenTerminal) IsOpen() bool              { return true }
func (unseenTerminal) Open(func(int, int)) error { return nil }
func (unseenTerminal) Close() error              { return nil }
func (unseenTerminal) GetKey() (string, error)   { return keys.Enter, nil }
func (unseenTerminal) Size() (int, int, error)   { return math.MaxInt32, 1, nil }

// press does what the library binds to a key, if anything.
func (b buffer) press(ctx context.Context, key string) {
	if command, ok := readline.GlobalKeyMap.Lookup(keys.Code(key)); ok {
		command.Call(ctx, b.cells)
	}
}

func (b buffer) empty() bool    { return len(b.cells.Buffer) == 0 }
func (b buffer) text() string   { return b.cells.String() }
func (b buffer) before() string { return b.cells.SubString(0, b.cells.Cursor) }
func (b buffer) after() string  { return b.cells.SubString(b.cells.Cursor, len(b.cells.Buffer)) }

func (b buffer) insert(text string) { b.cells.Cursor += b.cells.InsertString(b.cells.Cursor, text) }

// replace puts text in the place of the bytes from start to the cursor.
func (b buffer) replace(start int, text string) {
	first := 0
	for ; start > 0 && first < b.cells.Cursor; first++ {
		start -= len(b.cells.Buffer[first].String())
	}
	b.cells.ReplaceAndRepaint(first, text)
}

func (b buffer) set(text string) {
	b.cells.Cursor = len(b.cells.Buffer)
	b.replace(0, text)
}

// moveLine moves the cursor a line up (-1) or down (+1), if there is one.
func (b buffer) moveLine(direction int) bool {
	start, end := b.lineAround(b.cells.Cursor)
	beyond := start - 1
	if direction > 0 {
		beyond = end + 1
	}
	if beyond < 0 || beyond > len(b.cells.Buffer) {
		return false
	}
	column := b.cells.Cursor - start
	start, end = b.lineAround(beyond)
	b.cells.Cursor = min(start+column, end)
	return true
}

func (b buffer) lineAround(at int) (start, end int) {
	cells := b.cells.Buffer
	for start = at; start > 0 && cells[start-1].String() != "\n"; {
		start--
	}
	for end = at; end < len(cells) && cells[end].String() != "\n"; {
		end++
	}
	return start, end
}
