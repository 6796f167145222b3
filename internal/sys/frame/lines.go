// Package frame cuts a byte stream into messages: lines, or server-sent events.
//
// Each reader takes a limit, and stops with ErrTooLarge as soon as a frame passes it.
// A frame is copied once, however large, and its bytes are the caller's to keep.
package frame

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"runtime"
	"sync"
)

// ErrTooLarge means that a frame is longer than the limit.
var ErrTooLarge = errors.New("message too large")

const bufferSize = 64 << 10

// Lines yields each line without its LF or CRLF, then the error that ended the
// stream, unless that is io.EOF. A last line need not end in a newline.
func Lines(r io.Reader, limit int64) iter.Seq2[[]byte, error] { return lines(r, bufferSize, limit) }

func lines(r io.Reader, buffer int, limit int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(r, buffer)
		for {
			line, err := readLine(reader, limit)
			ended := errors.Is(err, io.EOF)
			if (err == nil || ended && len(line) > 0) && !yield(line, nil) {
				return
			}
			if err != nil {
				if !ended {
					yield(nil, err)
				}
				return
			}
		}
	}
}

func readLine(reader *bufio.Reader, limit int64) ([]byte, error) {
	var long pieces
	for {
		part, err := reader.ReadSlice('\n')
		if int64(long.size+len(part)) > limit+int64(len("\r\n")) {
			return nil, ErrTooLarge
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			_, _ = long.Write(part)
			continue
		}
		return bytes.TrimSuffix(bytes.TrimSuffix(long.join(part), []byte("\n")), []byte("\r")), err
	}
}

// pieces gathers a long frame, which one growing buffer would copy again and again.
type pieces struct {
	buffers [][]byte
	size    int
}

func (p *pieces) Write(data []byte) (int, error) {
	const largestPiece = 8 << 20
	if n := len(p.buffers); n == 0 || len(data) > cap(p.buffers[n-1])-len(p.buffers[n-1]) {
		p.buffers = append(p.buffers, allocate(max(len(data), min(3*p.size, largestPiece))))
	}
	last := &p.buffers[len(p.buffers)-1]
	*last = append(*last, data...)
	p.size += len(data)
	return len(data), nil
}

// join returns the whole frame, given its last part.
func (p *pieces) join(last []byte) []byte {
	const worthCollecting = 16 << 20
	if p.buffers == nil {
		return append(allocate(len(last)), last...)
	}
	whole := allocate(p.size + len(last))
	var copying sync.WaitGroup // the kernel clears each new page as it is touched, and all cores can share that
	for _, buffer := range p.buffers {
		place := whole[len(whole) : len(whole)+len(buffer)]
		whole = whole[:len(whole)+len(buffer)]
		copying.Go(func() { copy(place, buffer) })
	}
	copying.Wait()
	p.buffers = nil
	if p.size >= worthCollecting {
		go runtime.GC() // so that decoding the frame reuses the pieces' memory
	}
	return append(whole, last...)
}

// All reads a stream that is one frame. Its size, if known, saves all copying;
// pass -1 if not.
func All(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, ErrTooLarge
	}
	if size >= 0 {
		data := allocate(int(size))[:size]
		_, err := io.ReadFull(r, data)
		return data, err
	}
	var body pieces
	_, err := io.Copy(&body, io.LimitReader(r, limit+1))
	if int64(body.size) > limit {
		return nil, ErrTooLarge
	}
	return body.join(nil), err
}
