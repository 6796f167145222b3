package jsonrpc

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/rawjson"
)

// Key is an id in a form that can be compared. Spellings of one id, such as 1 and 1.0, have one key.
type Key struct {
	text string // a number's usual spelling, or a string's text behind a quote
}

// KeyOf returns an id's key.
func KeyOf(id rawjson.Value) Key {
	switch {
	case isDigits(id.Raw()): // as nearly all are
		return Key{id.Raw()}
	case id.IsString():
		return Key{`"` + id.Text()}
	case id.Kind() == rawjson.KindNumber && strings.ContainsAny(id.Raw(), ".eE"):
		id = id.Canonical()
	}
	return Key{id.Text()}
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// twin is the id that a careless peer sends in the place of this one: "1" for 1, or 1 for "1".
func (k Key) twin() Key {
	text, isString := strings.CutPrefix(k.text, `"`)
	switch {
	case !isString:
		return Key{`"` + text}
	case strings.HasPrefix(text, `"`): // it is no number, and must not pass for another string
		return k
	}
	return Key{text}
}

// Answers reports whether a reply's id names a request's, or its twin.
func Answers(reply, request rawjson.Value) bool {
	got, want := KeyOf(reply), KeyOf(request)
	return got == want || got == want.twin()
}

// Pending pairs replies with requests: it holds a value for each request that is still open. An id finds its
// own request, or else that of its twin. The zero value is ready, and safe for many goroutines.
type Pending[T any] struct {
	mu   sync.Mutex
	open map[string]T // by the text of the Key
}

// Add notes a request, in the place of any that has the same id.
func (p *Pending[T]) Add(id rawjson.Value, value T) {
	key := strings.Clone(KeyOf(id).text) // or it would keep the whole message in memory
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[string]T{}
	}
	p.open[key] = value
}

// Get returns the value of an open request.
func (p *Pending[T]) Get(id rawjson.Value) (value T, isOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, value, isOpen = p.find(id)
	return value, isOpen
}

// Take is Get that also ends the request.
func (p *Pending[T]) Take(id rawjson.Value) (value T, wasOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key, value, wasOpen := p.find(id)
	delete(p.open, key.text)
	return value, wasOpen
}

func (p *Pending[T]) find(id rawjson.Value) (key Key, value T, isOpen bool) {
	key = KeyOf(id)
	value, isOpen = p.open[key.text]
	if !isOpen {
		key = key.twin()
		value, isOpen = p.open[key.text]
	}
	return key, value, isOpen
}

// Len counts the open requests.
func (p *Pending[T]) Len() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.open)
}

// Values returns the values of the open requests, in no order.
func (p *Pending[T]) Values() []T {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.open))
}

// Drain ends every request, and returns their values.
func (p *Pending[T]) Drain() []T {
	p.mu.Lock()
	defer p.mu.Unlock()
	values := slices.Collect(maps.Values(p.open))
	p.open = nil
	return values
}
