package cli

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/bench"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

type benchOptions struct {
	bench.Plan
	bench.Gates
	connections int
}

// The defaults are gentle, since the server may be someone else's.
const (
	defaultCalls       = 100
	defaultRateCallers = 100 // enough to hold most rates; idle ones cost nothing
	maxCallers         = 10000
)

func (a *app) benchCommands() []*cobra.Command {
	o := benchOptions{connections: 1}
	return []*cobra.Command{a.serverCommand(&command.Command{
		Name:    "bench",
		Args:    "<tool> [arguments]",
		Summary: "Load a server with calls to one tool, and measure them",
		Help: `The tool really runs, once for each call and each warm-up call. With --rate, a
call that is sent late is timed from when it was due, so that a stall shows.
It exits 1 when more calls fail than --max-errors allows, or p99 is over --max-p99.`,
		Examples: []string{`bench demo echo message=hi`, `bench demo echo message=hi -c 10 -n 2000 --json`,
			`bench demo get_time --rate 200 -d 1s --max-p99 2s`},
		MinArgs:  1,
		MaxArgs:  command.Unlimited,
		Complete: command.Call.Complete,
		Flags: func(flags *pflag.FlagSet, shared *command.Options) {
			flags.VarP(count(&o.Callers), "callers", "c", "keep `N` calls in flight (default 1, or 100 with --rate)")
			flags.VarP(count(&o.Calls), "calls", "n", "make `N` calls (default 100, without -d)")
			flags.VarP(duration(&o.Duration), "duration", "d", "run for this `TIME`")
			flags.Var(rate(&o.Rate), "rate", "start `N` calls a second")
			flags.Var(count(&o.connections), "connections", "share the callers among `N` connections, or processes")
			flags.IntVar(&o.Warmup, "warmup", 3, "first make `N` unmeasured calls on each connection")
			flags.Var(duration(&o.MaxP99), "max-p99", "fail if the 99th percentile is over this `TIME`")
			flags.Var(allowance(&o.MaxErrors), "max-errors", "allow `N` failed calls, or N%")
			flags.BoolVar(&shared.NoValidate, "no-validate", false, "send the tool's name and arguments unchecked")
		},
		Run: func(ctx context.Context, env *command.Env, args []string, shared command.Options) (view.Result, error) {
			return nil, a.bench(ctx, env, args, shared, o)
		},
	})}
}

func (a *app) bench(ctx context.Context, s *command.Env, args []string, shared command.Options, o benchOptions) error {
	if o.Rate > 0 {
		o.Callers = cmp.Or(o.Callers, defaultRateCallers)
	}
	if o.Callers = cmp.Or(o.Callers, o.connections); o.Callers < o.connections || o.Callers > maxCallers {
		return fault.Usage.Errorf("-c must be from --connections to %d", maxCallers)
	}
	if o.Calls == 0 && o.Duration == 0 {
		o.Calls = defaultCalls
	}
	dialled := time.Now()
	first, err := s.Client(ctx)
	if err != nil {
		return err
	}
	startup := time.Since(dialled)
	step, err := s.Prepare(ctx, s.Request(session.VerbCall, args, shared.NoValidate))
	if err != nil {
		return err
	}
	load := bench.Load{Clients: []*client.Client{first}, Tool: step.Item, Arguments: step.Arguments}
	for len(load.Clients) < o.connections {
		c, err := s.Connect(ctx)
		if err != nil {
			return err
		}
		a.onExit(c.Close)
		_, _ = c.List(ctx, mcp.Tools) // a connection learns a tool's headers from the list
		load.Clients = append(load.Clients, c)
	}

	tally, finished := bench.NewTally(), make(chan error, 1)
	go func() { finished <- load.Run(ctx, o.Plan, tally) }()
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ticks:
			if a.console.Err.IsTerminal() {
				tally.Report().ShowProgress(a.console.Err)
			}
		case err := <-finished:
			report := tally.Report().WithStartup(startup)
			if shared.WantsJSON() {
				err = cmp.Or(err, shared.Print(context.WithoutCancel(ctx), a.console.Out, rawjson.From(report)))
			} else {
				a.console.Out.Batch(report.Show)
			}
			return cmp.Or(err, o.Check(report))
		}
	}
}

func rate(value *float64) pflag.Value {
	return parsed[float64]{value, func(text string) (float64, error) {
		if n, err := strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64); err == nil && n >= 0.001 && n <= 1e9 {
			return n, nil
		}
		return 0, errors.New("write the calls a second, such as 50 or 0.5")
	}, func(float64) string { return "" }}
}

func allowance(value *bench.Allowance) pflag.Value {
	return parsed[bench.Allowance]{value, func(text string) (bench.Allowance, error) {
		number, isPercent := strings.CutSuffix(text, "%")
		if n, err := strconv.ParseFloat(number, 64); err == nil && n >= 0 && !math.IsInf(n, 0) {
			return bench.Allowance{Amount: n, IsPercent: isPercent}, nil
		}
		return bench.Allowance{}, errors.New("write a number of calls, or a percentage such as 0.5%")
	}, func(bench.Allowance) string { return "" }}
}
