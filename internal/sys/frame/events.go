package frame

import (
	"bytes"
	"io"
	"iter"
	"strconv"
	"time"
)

// Event is a server-sent event. One that only sets ID or Retry has no Data.
type Event struct {
	Type  string
	ID    string
	Retry time.Duration
	Data  []byte
}

// Events yields the events of a text/event-stream, then the error that ended
// it, unless that is io.EOF. An event that the stream cuts short is dropped.
//
// The libraries for this either hide the retry field, which resuming needs, or
// scan a large event again on every read.
func Events(r io.Reader, limit int64) iter.Seq2[Event, error] {
	const buffer = 4 << 10 // every HTTP reply has its own, and most are small
	return func(yield func(Event, error) bool) {
		var event Event
		started := false
		for line, err := range lines(r, buffer, limit+int64(len("data: "))) {
			if err == nil && len(line) > 0 {
				started = event.addField(bytes.TrimPrefix(line, []byte("\uFEFF"))) || started
				if int64(len(event.Data)) > limit {
					err = ErrTooLarge
				}
			}
			if err != nil {
				yield(Event{}, err)
				return
			}
			if len(line) == 0 && started {
				if !yield(event, nil) {
					return
				}
				event = Event{}
				started = false
			}
		}
	}
}

func (e *Event) addField(line []byte) (known bool) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		if e.Data == nil {
			e.Data = value
		} else {
			e.Data = append(append(e.Data, '\n'), value...)
		}
	case "event":
		e.Type = string(value)
	case "id":
		e.ID = string(value)
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
			e.Retry = time.Duration(ms) * time.Millisecond
		}
	default:
		return false
	}
	return true
}
