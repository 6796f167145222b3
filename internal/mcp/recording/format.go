// Package recording stores a connection's events as JSON Lines, and plays such a file back as a server.
//
// A Recorder is a tap that appends to the file, and a Reader reads it while it grows. Load makes a server of it:
// one pass builds an index from each request to the places of its answers (index.go, match.go), and each
// connection plays those (replay.go). Load also takes a file that holds only a server's lists (snapshot.go).
package recording

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// The first line of a recording names its format.
const (
	formatName    = "mcpry-recording"
	formatVersion = 1
)

// errNotRecording marks a file that does not start as a recording does.
var errNotRecording = errors.New("is not an mcpry recording")

func header() rawjson.Value {
	return rawjson.Object(
		rawjson.Field("format", rawjson.String(formatName)),
		rawjson.Field("version", rawjson.Int(formatVersion)))
}

// Entry is one line of a recording.
type Entry struct {
	wire.Event
	Connection string // tells apart the connections that share a file
	JSON       rawjson.Value
	at         span
}

// span is where a line lies in its file.
type span struct{ offset, length int64 }

func encode(connection string, e wire.Event) rawjson.Value {
	body := rawjson.Field("text", rawjson.String(e.Words()))
	var masked rawjson.Member // tells a replay that *** in the message is no text of the user's
	if e.Message != nil {
		body = rawjson.Field("message", secret.MaskJSON(e.Message.JSON))
		if body.Value.Raw() != e.Message.JSON.Raw() {
			masked = rawjson.Field("masked", rawjson.True)
		}
	}
	return rawjson.Object(
		rawjson.Field("time", rawjson.String(e.Time.UTC().Format(time.RFC3339Nano))),
		rawjson.Field("connection", rawjson.String(connection)),
		rawjson.Field("kind", rawjson.String(string(e.Kind))),
		body,
		masked)
}

func decode(line []byte) (Entry, bool) {
	v, err := rawjson.ParseBytes(line)
	e := Entry{Connection: v.Get("connection").Text(), JSON: v}
	e.Kind = wire.Kind(v.Get("kind").Text())
	e.Text = v.Get("text").Text()
	e.Time, _ = time.Parse(time.RFC3339Nano, v.Get("time").Text())
	ok := err == nil
	if ok && (e.Kind == wire.Sent || e.Kind == wire.Received) {
		e.Message, ok = jsonrpc.FromJSON(v.Get("message"))
	}
	return e, ok
}

// Reader reads a recording, which may still be growing.
type Reader struct {
	// Damaged counts the lines skipped, such as one that a crash cut short.
	Damaged int

	file    *os.File
	lines   *bufio.Reader
	offset  int64
	partial []byte // the start of a line whose end is not written yet
}

// Open checks that a file is a recording that this version can read.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fault.Usage.Errorf("cannot read %s: %w", path, pathErr.Err)
	}
	r := &Reader{file: file, lines: bufio.NewReaderSize(file, 256<<10)}
	first, _ := r.lines.ReadSlice('\n')
	r.offset = int64(len(first))
	v, _ := rawjson.Parse(string(bytes.TrimPrefix(first, []byte("\uFEFF"))))
	switch {
	case v.Get("format").Text() != formatName:
		err = fault.Usage.Errorf("%s %w", path, errNotRecording).
			WithHint("a recording is the UTF-8 file that --record writes")
	case v.Get("version").Int() > formatVersion:
		const format = "%s has format version %d, and this mcpry reads up to %d"
		err = fault.Usage.Errorf(format, path, v.Get("version").Int(), formatVersion).WithHint("upgrade mcpry")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// Next returns the next entry, or io.EOF when there is none yet.
func (r *Reader) Next() (Entry, error) {
	for {
		line, err := r.lines.ReadBytes('\n')
		if err != nil && err != io.EOF {
			return Entry{}, err
		}
		if r.partial != nil {
			line, r.partial = append(r.partial, line...), nil
		}
		entry, ok := decode(line)
		if err == io.EOF && !ok {
			r.partial = line
			return Entry{}, io.EOF
		}
		entry.at = span{r.offset, int64(len(line))}
		r.offset += int64(len(line))
		if ok && entry.Kind != "" { // a line without one is another run's header
			return entry, nil
		}
		if !ok && len(bytes.TrimSpace(line)) > 0 {
			r.Damaged++
		}
	}
}

// CutShort reports, at the end, whether the last line is incomplete.
func (r *Reader) CutShort() bool { return len(bytes.TrimSpace(r.partial)) > 0 }

// message reads again the message of an entry that Next has returned.
func (r *Reader) message(at span) (*jsonrpc.Message, error) {
	line := make([]byte, at.length)
	_, err := r.file.ReadAt(line, at.offset)
	if entry, ok := decode(line); err == nil && ok && entry.Message != nil {
		return entry.Message, nil
	}
	return nil, fault.Unreachable.Errorf("%s was changed while it was being played", r.file.Name())
}

// Close closes the file.
func (r *Reader) Close() { _ = r.file.Close() }
