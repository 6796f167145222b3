package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
)

// Tally gathers outcomes in a fixed amount of memory.
type Tally struct {
	mu        sync.Mutex
	latencies *hdrhistogram.Histogram // in nanoseconds, to three digits
	slowest   time.Duration
	elapsed   time.Duration
	errors    map[string]*ErrorKind
	unsent    int64
}

// ErrorKind counts the failures of one kind.
type ErrorKind struct {
	Kind    string `json:"kind"`
	Count   int64  `json:"count"`
	Example string `json:"example"`
}

const (
	longestLatency = 24 * time.Hour
	maxErrorKinds  = 20 // a server chooses its error codes
)

// NewTally returns an empty tally.
func NewTally() *Tally {
	return &Tally{latencies: hdrhistogram.New(1, int64(longestLatency), 3), errors: map[string]*ErrorKind{}}
}

func (t *Tally) add(elapsed, latency time.Duration, result mcp.ToolResult, err error) {
	failed := err != nil || result.IsError()
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.latencies.RecordValue(int64(min(latency, longestLatency))) // it is in range
	t.slowest, t.elapsed = max(t.slowest, latency), max(t.elapsed, elapsed)
	if !failed {
		return
	}
	kind, example := classify(result, err)
	if t.errors[kind] == nil && len(t.errors) >= maxErrorKinds {
		kind = "other"
	}
	if t.errors[kind] == nil {
		t.errors[kind] = &ErrorKind{Kind: kind, Example: fault.Excerpt(example, 100)}
	}
	t.errors[kind].Count++
}

func classify(result mcp.ToolResult, err error) (kind, example string) {
	if err == nil {
		if content := result.Content(); len(content) > 0 {
			example = content[0].Text.Text()
		}
		return "isError", example
	}
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return fmt.Sprint("JSON-RPC ", rpcErr.Code), rpcErr.Message
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok {
		return fmt.Sprint("HTTP ", status.Code), err.Error()
	}
	switch fault.KindOf(err) {
	case fault.Timeout:
		return "timeout", err.Error()
	case fault.Unreachable:
		return "connection", err.Error()
	}
	return "other", err.Error()
}

func (t *Tally) noteUnsent(scheduled int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unsent = scheduled - t.latencies.TotalCount()
}

// Report returns the figures so far.
func (t *Tally) Report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := func(percentile float64) float64 {
		return milliseconds(min(time.Duration(t.latencies.ValueAtPercentile(percentile)), t.slowest))
	}
	r := Report{Requests: t.latencies.TotalCount(), Unsent: t.unsent, Seconds: t.elapsed.Seconds(), Histogram: t.buckets(),
		LatencyMs: Latency{at(50), at(90), at(99), at(99.9), milliseconds(t.slowest)}}
	if r.Requests > 0 {
		r.PerSecond = float64(r.Requests) / r.Seconds
	}
	for kind := range maps.Values(t.errors) {
		r.Errors += kind.Count
		r.ErrorKinds = append(r.ErrorKinds, *kind)
	}
	slices.SortFunc(r.ErrorKinds, func(a, b ErrorKind) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind)) })
	return r
}

// buckets sorts the latencies under bounds of 1, 2, 5, 10, 20 ... microseconds.
func (t *Tally) buckets() []Bucket {
	var buckets []Bucket
	bound, step := time.Microsecond, 0
	for _, bar := range t.latencies.Distribution() {
		if bar.Count == 0 {
			continue
		}
		for time.Duration(bar.From) >= bound {
			bound, step = bound*[]time.Duration{4, 5, 4}[step%3]/2, step+1
			if buckets != nil {
				buckets = append(buckets, Bucket{BelowMs: milliseconds(bound)})
			}
		}
		if buckets == nil {
			buckets = []Bucket{{BelowMs: milliseconds(bound)}}
		}
		buckets[len(buckets)-1].Count += bar.Count
	}
	return buckets
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
