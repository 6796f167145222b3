package bench

import (
	"time"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/term"
)

// Report is the outcome of a run, and the shape of its JSON.
type Report struct {
	Requests   int64       `json:"requests"`
	Errors     int64       `json:"errors"`
	PerSecond  float64     `json:"perSecond"`
	LatencyMs  Latency     `json:"latencyMs"`
	Seconds    float64     `json:"seconds"`
	StartupMs  float64     `json:"startupMs"`
	Unsent     int64       `json:"unsent"` // calls that the rate asked for, but no caller was free to make
	ErrorKinds []ErrorKind `json:"errorKinds"`
	Histogram  []Bucket    `json:"histogram"`
}

// Latency holds percentiles, failed calls included.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

// Bucket counts the calls between the previous bucket's bound and its own.
type Bucket struct {
	BelowMs float64 `json:"belowMs"`
	Count   int64   `json:"count"`
}

func showMs(ms float64) string {
	return display.Duration(time.Duration(ms * float64(time.Millisecond)))
}

// WithStartup adds how long the server took to give its first answer.
func (r Report) WithStartup(d time.Duration) Report {
	r.StartupMs = milliseconds(d)
	return r
}

// ShowProgress writes the figures so far on the status line.
func (r Report) ShowProgress(s *term.Stream) {
	s.Status("%.0fs  %d calls  %.0f/s  p99 %s  %d errors", r.Seconds, r.Requests, r.PerSecond, showMs(r.LatencyMs.P99), r.Errors)
}

// Show writes the report for a person.
func (r Report) Show(out *term.Stream) {
	label := func(text string) term.Span { return term.Bold.Of(text) }
	l := r.LatencyMs
	out.Printf("%s    %s\n", label("Start-up"), showMs(r.StartupMs))
	out.Printf("%s       %d in %s\n", label("Calls"), r.Requests, showMs(1000*r.Seconds))
	out.Printf("%s  %.1f calls/s\n", label("Throughput"), r.PerSecond)
	out.Printf("%s     p50 %s  p90 %s  p99 %s  p99.9 %s  max %s\n", label("Latency"),
		showMs(l.P50), showMs(l.P90), showMs(l.P99), showMs(l.P999), showMs(l.Max))
	out.Printf("%s      %d\n", label("Errors"), r.Errors)
	for _, kind := range r.ErrorKinds {
		out.Printf("  %8d  %s: %s\n", kind.Count, term.Red.Of(kind.Kind), kind.Example)
	}
	if r.Unsent > 0 {
		out.Printf("%s      %d calls: every caller was busy, so the rate was not held; raise -c\n", label("Unsent"), r.Unsent)
	}
	out.Printf("\n")
	for _, bucket := range r.Histogram {
		out.Printf("  < %-7s %s %d\n", showMs(bucket.BelowMs), term.Cyan.Of(term.Bar(float64(bucket.Count)/float64(r.Requests), 40)), bucket.Count)
	}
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
func (g Gates) Check(r Report) error {
	allowed := g.MaxErrors.Amount
	if g.MaxErrors.IsPercent {
		allowed *= float64(r.Requests) / 100
	}
	switch {
	case float64(r.Errors) > allowed:
		return fault.Failed.Errorf("%d of %d calls failed", r.Errors, r.Requests).WithHint("--max-errors allows some, as a number or a percentage")
	case g.MaxP99 > 0 && r.LatencyMs.P99 > milliseconds(g.MaxP99):
		return fault.Failed.Errorf("p99 is %s, over the --max-p99 of %s", showMs(r.LatencyMs.P99), g.MaxP99)
	}
	return nil
}
