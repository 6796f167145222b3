package bench

import (
	"time"

	"mcpry/internal/display"
	"mcpry/internal/fault"
)

// Milliseconds is a time as a report's JSON holds it.
type Milliseconds float64

func inMilliseconds(d time.Duration) Milliseconds {
	return Milliseconds(d) / Milliseconds(time.Millisecond)
}

func (m Milliseconds) String() string {
	return display.Duration(time.Duration(m * Milliseconds(time.Millisecond)))
}

// Report is the outcome of a run, and the shape of its JSON.
type Report struct {
	Callers    int          `json:"callers,omitzero"` // set where a run has several counts of them
	Requests   int64        `json:"requests"`
	Errors     int64        `json:"errors"`
	PerSecond  float64      `json:"perSecond"`
	LatencyMs  Latency      `json:"latencyMs"`
	Seconds    float64      `json:"seconds"`
	StartupMs  Milliseconds `json:"startupMs"`
	Unsent     int64        `json:"unsent"` // calls that were due, but found no caller free
	ErrorKinds []ErrorKind  `json:"errorKinds"`
	Histogram  []Bucket     `json:"histogram"`
}

// Latency holds percentiles, failed calls included.
type Latency struct {
	P50  Milliseconds `json:"p50"`
	P90  Milliseconds `json:"p90"`
	P99  Milliseconds `json:"p99"`
	P999 Milliseconds `json:"p99.9"`
	Max  Milliseconds `json:"max"`
}

// Bucket counts the calls between the previous bucket's bound and its own.
type Bucket struct {
	BelowMs Milliseconds `json:"belowMs"`
	Count   int64        `json:"count"`
}

// Gates are the limits that a run must keep to.
type Gates struct {
	MaxP99    time.Duration // 0 for none
	MaxErrors Allowance
}

// Allowance is a number of calls, or a percentage of all.
type Allowance struct {
	Amount    float64
	IsPercent bool
}

// Check returns the first limit that a run has passed.
func (g Gates) Check(reports []Report) error {
	for _, r := range reports {
		if err := g.check(r); err != nil && r.Callers > 0 {
			return fault.Failed.Errorf("with -c %d, %w", r.Callers, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (g Gates) check(r Report) error {
	allowed := g.MaxErrors.Amount
	if g.MaxErrors.IsPercent {
		allowed *= float64(r.Requests) / 100
	}
	switch {
	case float64(r.Errors) > allowed:
		return fault.Failed.Errorf("%d of %d calls failed", r.Errors, r.Requests).
			WithHint("--max-errors allows some, as a number or a percentage")
	case g.MaxP99 > 0 && r.LatencyMs.P99 > inMilliseconds(g.MaxP99):
		return fault.Failed.Errorf("p99 is %s, over the --max-p99 of %s", r.LatencyMs.P99, g.MaxP99)
	}
	return nil
}
