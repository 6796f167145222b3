package bench

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mcpry/internal/fault"
	"mcpry/internal/secret"
)

// tally gathers outcomes in a fixed amount of memory.
type tally struct {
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

func newTally() *tally {
	return &tally{latencies: hdrhistogram.New(1, int64(longestLatency), 3), errors: map[string]*ErrorKind{}}
}

func (t *tally) add(elapsed, latency time.Duration, failed *failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.latencies.RecordValue(int64(min(latency, longestLatency))) // it is in range
	t.slowest = max(t.slowest, latency)
	t.elapsed = max(t.elapsed, elapsed)
	if failed == nil {
		return
	}
	kind := failed.kind
	if t.errors[kind] == nil && len(t.errors) >= maxErrorKinds {
		kind = "other"
	}
	if t.errors[kind] == nil {
		t.errors[kind] = &ErrorKind{Kind: kind, Example: fault.Excerpt(secret.Mask(failed.example), 100)}
	}
	t.errors[kind].Count++
}

func (t *tally) noteUnsent(scheduled int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unsent = scheduled - t.latencies.TotalCount()
}

// report returns the figures so far.
func (t *tally) report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := func(percentile float64) Milliseconds {
		return inMilliseconds(min(time.Duration(t.latencies.ValueAtPercentile(percentile)), t.slowest))
	}
	r := Report{
		Requests:  t.latencies.TotalCount(),
		Unsent:    t.unsent,
		Seconds:   t.elapsed.Seconds(),
		Histogram: t.buckets(),
		LatencyMs: Latency{at(50), at(90), at(99), at(99.9), inMilliseconds(t.slowest)},
	}
	if r.Requests > 0 {
		r.PerSecond = float64(r.Requests) / r.Seconds
	}
	for _, kind := range t.errors {
		r.Errors += kind.Count
		r.ErrorKinds = append(r.ErrorKinds, *kind)
	}
	slices.SortFunc(r.ErrorKinds, func(a, b ErrorKind) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind))
	})
	return r
}

// buckets sorts the latencies under bounds of 1, 2, 5, 10, 20 ... microseconds.
func (t *tally) buckets() []Bucket {
	var buckets []Bucket
	bound := time.Microsecond
	for _, bar := range t.latencies.Distribution() {
		if bar.Count == 0 {
			continue
		}
		for time.Duration(bar.From) >= bound {
			bound = nextBound(bound)
			if buckets != nil {
				buckets = append(buckets, Bucket{BelowMs: inMilliseconds(bound)})
			}
		}
		if buckets == nil {
			buckets = []Bucket{{BelowMs: inMilliseconds(bound)}}
		}
		buckets[len(buckets)-1].Count += bar.Count
	}
	return buckets
}

func nextBound(bound time.Duration) time.Duration {
	if strconv.FormatInt(int64(bound), 10)[0] == '2' {
		return bound * 5 / 2
	}
	return bound * 2
}
