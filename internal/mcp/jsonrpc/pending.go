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
	text     string
	isString bool
}

// KeyOf returns an id's key.
func KeyOf(id rawjson.Value) Key {
	if id.Kind() == rawjson.KindNumber && strings.ContainsAny(id.Raw(), ".eE") {
		id = id.Canonical()
	}
	return Key{id.Text(), id.IsString()}
}

// twin is the id that a careless peer sends in the place of this one: "1" for 1, or 1 for "1".
func (k Key) twin() Key { return Key{k.text, !k.isString} }

// Answers reports whether a reply's id names a request's, or its twin.
func Answers(reply, request rawjson.Value) bool { return KeyOf(reply).text == KeyOf(request).text }

// Pending pairs replies with requests: it holds a value for each request that is still open. An id finds its
// own request, or else that of its twin. The zero value is ready, and safe for many goroutines.
type Pending[T any] struct {
	mu   sync.Mutex
	open map[Key]T
}

// Add notes a request, in the place of any that has the same id.
func (p *Pending[T]) Add(id rawjson.Value, value T) {
	key := KeyOf(id)
	key.text = strings.Clone(key.text) // or it would keep the whole message in memory
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[Key]T{}
	}
	p.open[key] = value
}

// Get returns the value of an open request.
func (p *Pending[T]) Get(id rawjson.Value) (value T, isOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	value, isOpen = p.open[p.find(id)]
	return value, isOpen
}

// Take is Get that also ends the request.
func (p *Pending[T]) Take(id rawjson.Value) (value T, wasOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := p.find(id)
	value, wasOpen = p.open[key]
	delete(p.open, key)
	return value, wasOpen
}

func (p *Pending[T]) find(id rawjson.Value) Key {
	key := KeyOf(id)
	if _, isOpen := p.open[key]; isOpen {
		return key
	}
	return key.twin()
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
