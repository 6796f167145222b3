package server

import (
	"cmp"
	"strings"
	"sync"

	"mcpry/internal/mcp/jsonrpc"
)

// Backlog is how many bytes a client may fall behind before it misses notifications.
const Backlog = 64 << 20

// Queue holds the messages for a client, so that one who reads slowly holds up nobody else.
type Queue struct {
	limit int
	ready chan struct{}

	mu       sync.Mutex
	messages []*jsonrpc.Message
	size     int
	ended    error
}

// NewQueue returns a queue that leaves out MCP's notifications while it holds more than limit bytes.
func NewQueue(limit int) *Queue { return &Queue{limit: limit, ready: make(chan struct{}, 1)} }

// Put never waits. It reports whether there was room.
func (q *Queue) Put(m *jsonrpc.Message) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size > q.limit && strings.HasPrefix(m.Method, "notifications/") {
		return false
	}
	q.messages = append(q.messages, m)
	q.size += len(m.JSON.Raw())
	signal(q.ready)
	return true
}

// End says why nothing more will come.
func (q *Queue) End(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended = cmp.Or(q.ended, err)
	signal(q.ready)
}

// Err returns what was given to End.
func (q *Queue) Err() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.ended
}

// Ready delivers when there is something to Take.
func (q *Queue) Ready() <-chan struct{} { return q.ready }

// Take empties the queue. With the last messages comes the error that was given to End.
func (q *Queue) Take() ([]*jsonrpc.Message, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	messages := q.messages
	q.messages, q.size = nil, 0
	if q.ended != nil {
		signal(q.ready) // for any other reader
	}
	return messages, q.ended
}

func signal(ready chan<- struct{}) {
	select {
	case ready <- struct{}{}:
	default:
	}
}
