package transport

import (
	"bufio"
	"context"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
)

// Stream writes messages one a line, as on a pipe or a socket. What cannot be
// written at once is left to a goroutine, so that a peer that stops reading
// cannot block a timeout, and messages sent together share a system call.
type Stream struct {
	tap       wire.Tap
	queue     chan string
	queued    atomic.Int32 // lines that nothing may overtake
	closing   chan struct{}
	closeOnce sync.Once
	flushed   chan struct{}

	writing sync.Mutex
	w       io.WriteCloser
	unsent  []byte // the end of a line that was written in part
}

// NewStream starts writing to w, and closes it after CloseWrite.
func NewStream(w io.WriteCloser, tap wire.Tap) *Stream {
	s := &Stream{
		w: w, tap: tap,
		queue: make(chan string, 256), closing: make(chan struct{}), flushed: make(chan struct{}),
	}
	go s.writeQueued()
	return s
}

// Send writes or queues a message. A failure to write shows at the reading end.
func (s *Stream) Send(ctx context.Context, m *jsonrpc.Message) error { return s.send(ctx, m, false) }

func (s *Stream) send(ctx context.Context, m *jsonrpc.Message, moreFollow bool) error {
	s.tap.Message(wire.Sent, m)
	line, done := m.JSON.OneLine(), false
	if !moreFollow {
		line, done = s.tryWrite(line)
	}
	if done {
		return nil
	}
	s.queued.Add(1)
	select {
	case s.queue <- line: // even after ctx has ended, while there is room
		return nil
	default:
	}
	select {
	case s.queue <- line:
		return nil
	case <-s.flushed:
		return &fault.Error{Kind: fault.Unreachable, Err: ErrClosed}
	case <-ctx.Done():
		s.queued.Add(-1)
		return ctx.Err()
	}
}

// tryWrite writes a short line at once, since waking another thread takes longer
// than the rest of a call. It returns what to queue: a line that is written in
// part leaves an empty one, to wake the writer.
func (s *Stream) tryWrite(line string) (left string, done bool) {
	const short = 4 << 10
	if len(line) > short || s.queued.Load() > 0 || !s.writing.TryLock() {
		return line, false
	}
	defer s.writing.Unlock()
	if len(s.unsent) > 0 {
		return line, false
	}
	data := append(append(s.unsent, line...), '\n')
	n := writeNow(s.w, data)
	if n == 0 {
		return line, false
	}
	s.unsent = slices.Delete(data, 0, n)
	return "", len(s.unsent) == 0
}

// CloseWrite ends the output after what is queued. The channel closes when that is written.
func (s *Stream) CloseWrite() <-chan struct{} {
	s.closeOnce.Do(func() { close(s.closing) })
	return s.flushed
}

func (s *Stream) writeQueued() {
	defer close(s.flushed)
	defer s.w.Close()
	out := bufio.NewWriterSize(s.w, 32<<10) // after an error, it discards what it is given
	for {
		select {
		case line := <-s.queue:
			runtime.Gosched() // let other callers that are ready add theirs
			s.drain(out, line)
		case <-s.closing:
			s.queued.Add(1)
			s.drain(out, "")
			return
		}
	}
}

// drain writes a line from the queue, and all that are behind it.
func (s *Stream) drain(out *bufio.Writer, line string) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = out.Write(s.unsent)
	s.unsent = s.unsent[:0]
	for {
		if line != "" {
			_, _ = out.WriteString(line)
			_ = out.WriteByte('\n')
		}
		s.queued.Add(-1)
		if len(s.queue) == 0 {
			_ = out.Flush()
			return
		}
		line = <-s.queue
	}
}
