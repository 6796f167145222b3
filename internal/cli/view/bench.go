package view

import (
	"mcpry/internal/bench"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Bench shows the figures of a load test.
type Bench bench.Report

// JSON returns the report.
func (b Bench) JSON() rawjson.Value { return rawjson.From(b) }

// Show writes a row for each figure, and a histogram.
func (b Bench) Show(out, _ *term.Stream) {
	const barWidth = 40
	label := term.Bold.Of
	l := b.LatencyMs
	out.Batch(func(out *term.Stream) {
		out.Printf("%s    %s\n", label("Start-up"), b.StartupMs)
		out.Printf("%s       %d in %s\n", label("Calls"), b.Requests, bench.Milliseconds(1000*b.Seconds))
		out.Printf("%s  %.1f calls/s\n", label("Throughput"), b.PerSecond)
		out.Printf("%s     p50 %s  p90 %s  p99 %s  p99.9 %s  max %s\n", label("Latency"),
			l.P50, l.P90, l.P99, l.P999, l.Max)
		out.Printf("%s      %d\n", label("Errors"), b.Errors)
		b.showTrouble(out)
		out.Printf("\n")
		for _, bucket := range b.Histogram {
			bar := term.Bar(float64(bucket.Count)/float64(b.Requests), barWidth)
			out.Printf("  < %-7s %s %d\n", bucket.BelowMs, term.Cyan.Of(bar), bucket.Count)
		}
	})
}

func (b Bench) showTrouble(out *term.Stream) {
	for _, kind := range b.ErrorKinds {
		out.Printf("  %8d  %s: %s\n", kind.Count, term.Red.Of(kind.Kind), kind.Example)
	}
	if b.Unsent > 0 {
		out.Printf("%s      %d calls: every caller was busy, so the rate was not held; raise -c\n",
			term.Bold.Of("Unsent"), b.Unsent)
	}
}

// ShowProgress writes the figures so far on the status line.
func (b Bench) ShowProgress(notes *term.Stream) {
	notes.Status("%.0fs  %d calls  %.0f/s  p99 %s  %d errors",
		b.Seconds, b.Requests, b.PerSecond, b.LatencyMs.P99, b.Errors)
}

// BenchRows compares the figures of several counts of callers.
type BenchRows []bench.Report

// JSON returns the reports, as an array.
func (b BenchRows) JSON() rawjson.Value { return rawjson.From(b) }

// Show writes a row for each count, with its errors under it.
func (b BenchRows) Show(out, _ *term.Stream) {
	out.Printf("%s\n", term.Bold.Of("Callers     Calls    Calls/s      p50      p90      p99      max   Errors"))
	for _, r := range b {
		l := r.LatencyMs
		out.Printf("%7d %9d %10.1f %8s %8s %8s %8s %8d\n",
			r.Callers, r.Requests, r.PerSecond, l.P50, l.P90, l.P99, l.Max, r.Errors)
		Bench(r).showTrouble(out)
	}
}
