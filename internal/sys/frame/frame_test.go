package frame

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func FuzzLines(f *testing.F) {
	for _, seed := range []string{"a\nb\r\n\nlast", "", "\n", strings.Repeat("x", 3*bufferSize) + "\r\nnext\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []string
		for line := range strings.Lines(text) {
			want = append(want, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		}
		for line, err := range Lines(iotest.HalfReader(strings.NewReader(text)), int64(len(text))) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, string(line))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func collect(r io.Reader, limit int64) (events []Event, _ error) {
	for event, err := range Events(r, limit) {
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
	return events, nil
}

func TestEvents(t *testing.T) {
	const stream = "\uFEFFevent: endpoint\r\ndata:/a\r\n\r\n: ping\n\nid: 7\nretry: 20\n\n" +
		"data: a\ndata:  b\nodd\n\ndata: cut"
	got, err := collect(strings.NewReader(stream), 100)
	want := []Event{{Type: "endpoint", Data: []byte("/a")}, {ID: "7", Retry: 20 * time.Millisecond},
		{Data: []byte("a\n b")}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// FuzzEvents checks that any data survives being sent as an event, whatever came before it.
func FuzzEvents(f *testing.F) {
	f.Add("retry: x\nid\n:", "one\n two\n\ndata: three")
	f.Fuzz(func(t *testing.T, before, data string) {
		data = strings.ReplaceAll(data, "\r", "")
		stream := before + "\n\ndata: " + strings.ReplaceAll(data, "\n", "\ndata: ") + "\n\n"
		events, err := collect(iotest.OneByteReader(strings.NewReader(stream)), int64(len(stream)))
		if err != nil || string(events[len(events)-1].Data) != data {
			t.Fatalf("got %q, %v", events, err)
		}
	})
}

type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, oneLine := collect(endless("x"), 1000)
	_, manyLines := collect(endless("data:x\n"), 1000)
	_, body := All(endless("x"), -1, 1000)
	_, declared := All(endless("x"), 1001, 1000)
	for _, err := range []error{oneLine, manyLines, body, declared} {
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}
