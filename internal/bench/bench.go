// Package bench loads a server with calls to one tool, and measures them. Run returns Reports, and Gates say
// whether those are good enough.
//
// Callers share the connections, and each takes the next call of the Plan as soon as it is free or the call is due.
// Outcomes go into a histogram, so a run of any length takes a fixed amount of memory.
package bench

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/session"
)

// The defaults are gentle, since the server may be someone else's.
const (
	defaultCalls       = 100
	defaultRateCallers = 100 // enough to hold most rates; idle ones cost nothing
	defaultWarmup      = 3
	maxCallers         = 10000
)

// Options shape a run. The zero value makes 100 calls, one at a time.
type Options struct {
	Plan
	// CallerCounts says how many calls are in flight. The plan is carried out for each, on the same connections.
	CallerCounts []int
	Connections  int
	// Warmup is how many calls on each connection are not measured. If it is nil, only a read-only tool gets a few.
	Warmup *int
	// OnProgress, if set, gets the figures so far a few times a second.
	OnProgress func(Report)
}

func (o *Options) fillIn() error {
	o.Connections = cmp.Or(o.Connections, 1)
	if o.CallerCounts == nil && o.Rate > 0 {
		o.CallerCounts = []int{defaultRateCallers}
	} else if o.CallerCounts == nil {
		o.CallerCounts = []int{o.Connections}
	}
	if slices.Min(o.CallerCounts) < o.Connections || slices.Max(o.CallerCounts) > maxCallers {
		return fault.Usage.Errorf("-c must be from --connections to %d", maxCallers)
	}
	if o.Calls == 0 && o.Duration == 0 {
		o.Calls = defaultCalls
	}
	return nil
}

func (o *Options) warmupCalls(tool mcp.Item) int {
	switch {
	case o.Warmup != nil:
		return *o.Warmup
	case tool.ReadOnly():
		return defaultWarmup
	}
	return 0
}

// Run makes one call over and over, and returns a report for each count of callers. A run that ends early, with
// ctx or its connection, returns both the reports so far and an error.
func Run(ctx context.Context, s *session.Session, call session.Request, o Options) ([]Report, error) {
	if err := o.fillIn(); err != nil {
		return nil, err
	}
	s.Disconnect() // start-up is timed on a connection that is new
	dialled := time.Now()
	first, err := s.Client(ctx)
	if err != nil {
		return nil, err
	}
	startup := time.Since(dialled)
	step, err := s.Prepare(ctx, call)
	if err != nil {
		return nil, err
	}
	l := load{clients: []*client.Client{first}, call: step}
	defer l.closeAllButFirst()
	for len(l.clients) < o.Connections {
		c, err := s.Connect(ctx)
		if err != nil {
			return nil, err
		}
		l.clients = append(l.clients, c)
		_, _ = c.List(ctx, mcp.Tools) // a connection learns a tool's headers from the list
	}
	var reports []Report
	for _, callers := range o.CallerCounts {
		report, err := l.measure(ctx, o, callers)
		report.StartupMs = inMilliseconds(startup)
		if len(o.CallerCounts) > 1 {
			report.Callers = callers
		}
		reports = append(reports, report)
		if err != nil {
			return reports, err
		}
		o.Warmup = new(0) // the connections are warm by now
	}
	return reports, nil
}

// closeAllButFirst leaves the session's own connection open.
func (l *load) closeAllButFirst() {
	var closing sync.WaitGroup
	for _, c := range l.clients[1:] {
		closing.Go(c.Close)
	}
	closing.Wait()
}

func (l *load) measure(ctx context.Context, o Options, callers int) (Report, error) {
	outcomes := newTally()
	if calls := o.warmupCalls(l.call.Item); calls > 0 {
		if err := l.run(ctx, Plan{Calls: calls * len(l.clients)}, len(l.clients), newTally()); err != nil {
			return outcomes.report(), err
		}
	}
	finished := make(chan error)
	go func() { finished <- l.run(ctx, o.Plan, callers, outcomes) }()
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case err := <-finished:
			return outcomes.report(), err
		case <-ticks:
			if o.OnProgress != nil {
				o.OnProgress(outcomes.report())
			}
		}
	}
}
