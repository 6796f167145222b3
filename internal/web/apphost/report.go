package apphost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// maxProblems bounds the errors, and the violations, that are kept of one load.
const maxProblems = 100

// Report is what a view has done since it was last loaded.
type Report struct {
	Initialized bool        `json:"initialized"`
	Text        string      `json:"text"` // what it shows; only package headless fills it in
	Errors      []string    `json:"errors"`
	Violations  []Violation `json:"violations"`
	Calls       []Call      `json:"calls"` // only of an unattended view
	Height      float64     `json:"-"`     // that it asks for
}

// Violation is something that the view's content security policy blocked.
type Violation struct {
	Directive string `json:"directive"`
	Blocked   string `json:"blocked"`
	Fix       string `json:"fix"`
}

// Call is a view's call of one of the server's tools.
type Call struct {
	Tool      string        `json:"tool"`
	Arguments rawjson.Value `json:"arguments"`
	Refused   bool          `json:"refused"`
}

// Err is the verdict on the view: it fails if it threw, broke its policy, or never initialised.
func (r Report) Err() error {
	switch {
	case len(r.Violations) > 0:
		first := r.Violations[0]
		return fault.Failed.Errorf("the view broke its content security policy: %s blocked %s",
			first.Directive, first.Blocked).WithHint("%s", first.Fix)
	case len(r.Errors) > 0:
		return fault.Failed.Errorf("the view failed: %s", r.Errors[0])
	case !r.Initialized:
		return fault.Failed.Errorf("the view never initialised").
			WithHint("it must send ui/initialize and then ui/notifications/initialized, as the SDK's app.connect() does")
	}
	return nil
}

// Report returns what the view has done so far.
func (v *View) Report() Report {
	v.mu.Lock()
	defer v.mu.Unlock()
	report := v.load.report
	report.Errors = slices.Clone(report.Errors)
	for _, call := range v.load.calls {
		report.Calls = append(report.Calls, *call)
	}
	return report
}

func (l *load) fail(text string) {
	text = masked(text)
	if len(l.report.Errors) < maxProblems && !slices.Contains(l.report.Errors, text) {
		l.report.Errors = append(l.report.Errors, text)
		l.emit(event{Problem: &line{Title: text}})
	}
}

func (l *load) violate(v Violation) {
	v = Violation{masked(v.Directive), masked(v.Blocked), masked(v.Fix)}
	if len(l.report.Violations) < maxProblems && !slices.Contains(l.report.Violations, v) {
		l.report.Violations = append(l.report.Violations, v)
		l.emit(event{Problem: &line{v.Directive + " blocked " + v.Blocked, v.Fix}})
	}
}

// left notes that the browser has stopped the view on its way to an address.
func (l *load) left(address string) {
	l.violate(Violation{"navigation", address, "no _meta lets a view leave its frame; send ui/open-link"})
	l.leave()
}

// giveUp ends a view whose relay has fallen silent.
func (l *load) giveUp() {
	if l.present.Err() == nil {
		l.locked(func() { l.fail(fmt.Sprintf("it has been stuck for %v, as in an endless loop", Patience)) })
		l.view.stop()
	}
}

// Probe runs one of the functions of probe.js inside the view.
func (v *View) Probe(ctx context.Context, function string, arguments ...string) (rawjson.Value, error) {
	for {
		result, err := v.current().ask(ctx, probePrefix+function, rawjson.From(arguments))
		if !errors.Is(err, errReloaded) {
			return result, err
		}
	}
}

// Settle waits until the view has taken in all that it was sent, has no request open and has stopped changing, or
// until ctx ends. The probe's messages queue behind the view's own, so its answer proves that those have arrived.
func (v *View) Settle(ctx context.Context) {
	const maxRounds = 10 // for a view that never stops talking
	l, movesUntil := v.current(), time.Now().Add(1500*time.Millisecond)
	for range maxRounds {
		for l.open.Load() > 0 && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		var before int
		l.locked(func() { before = l.sent })
		_, err := v.Probe(ctx, "rest", strconv.FormatInt(time.Until(movesUntil).Milliseconds(), 10))
		var isStill bool
		l.locked(func() { isStill = l.sent == before && l.open.Load() == 0 })
		if isStill || err != nil {
			return
		}
	}
}
