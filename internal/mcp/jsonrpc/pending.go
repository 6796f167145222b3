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
	number   int64  // of an id that is a small whole number, as most are: it needs no memory of its own
	text     string // of any other
	isString bool
}

// KeyOf returns an id's key.
func KeyOf(id rawjson.Value) Key {
	if id.Kind() == rawjson.KindNumber && strings.ContainsAny(id.Raw(), ".eE") {
		id = id.Canonical()
	}
	text := id.Text()
	if number := smallNumber(text); number > 0 {
		return Key{number: number, isString: id.IsString()}
	}
	return Key{text: text, isString: id.IsString()}
}

// smallNumber reads plain digits, and returns 0 for any other text.
func smallNumber(text string) (number int64) {
	const longest = 18
	if len(text) > longest || strings.HasPrefix(text, "0") {
		return 0
	}
	for _, digit := range []byte(text) {
		if digit < '0' || digit > '9' {
			return 0
		}
		number = 10*number + int64(digit-'0')
	}
	return number
}

// twin is the id that a careless peer sends in the place of this one: "1" for 1, or 1 for "1".
func (k Key) twin() Key { return Key{k.number, k.text, !k.isString} }

// Answers reports whether a reply's id names a request's, or its twin.
func Answers(reply, request rawjson.Value) bool {
	got, want := KeyOf(reply), KeyOf(request)
	return got == want || got == want.twin()
}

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
	_, value, isOpen = p.find(id)
	return value, isOpen
}

// Take is Get that also ends the request.
func (p *Pending[T]) Take(id rawjson.Value) (value T, wasOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key, value, wasOpen := p.find(id)
	delete(p.open, key)
	return value, wasOpen
}

func (p *Pending[T]) find(id rawjson.Value) (key Key, value T, isOpen bool) {
	key = KeyOf(id)
	value, isOpen = p.open[key]
	if !isOpen {
		key = key.twin()
		value, isOpen = p.open[key]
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
