package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/bench"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/session"
)

func (a *app) benchCommand() *cobra.Command {
	o := bench.Options{Connections: 1}
	var gates bench.Gates
	return a.serverCommand(&command.Command{
		Name:    "bench",
		Args:    "<tool> [arguments]",
		Summary: "Load a server with calls to one tool, and measure them",
		Help: `The tool really runs, once for each call and each warm-up call. With --rate, a
call that is sent late is timed from when it was due, so that a stall shows.
It exits 1 when more calls fail than --max-errors allows, or p99 is over --max-p99.`,
		Examples: []string{`bench demo echo message=hi`, `bench demo echo message=hi -c 1,10,100 -n 2000`,
			`bench demo get_time --rate 200 -d 1s --max-p99 2s`},
		MinArgs:  1,
		MaxArgs:  command.Unlimited,
		Complete: command.Call.Complete,
		Flags: func(flags *pflag.FlagSet, shared *command.Options) {
			flags.VarP(counts(&o.CallerCounts), "callers", "c",
				"keep `N` calls in flight (default 1, or 100 with --rate); 1,10,100 gives a row for each")
			flags.VarP(count(&o.Calls), "calls", "n", "make `N` calls (default 100, without -d)")
			flags.VarP(duration(&o.Duration), "duration", "d", "run for this `TIME`")
			flags.Var(rate(&o.Rate), "rate", "start `N` calls a second")
			flags.Var(count(&o.Connections), "connections", "share the callers among `N` connections, or processes")
			flags.Var(warmup(&o.Warmup), "warmup",
				"first make `N` unmeasured calls on each connection (default 3 if the tool is read-only)")
			flags.Var(duration(&gates.MaxP99), "max-p99", "fail if the 99th percentile is over this `TIME`")
			flags.Var(allowance(&gates.MaxErrors), "max-errors", "allow `N` failed calls, or N%")
			flags.BoolVar(&shared.NoValidate, "no-validate", false, "send the tool's name and arguments unchecked")
		},
		Run: func(ctx context.Context, env *command.Env, args []string, shared command.Options) (view.Result, error) {
			if status := env.Console.Err; status.IsTerminal() {
				o.OnProgress = func(soFar bench.Report) { view.Bench(soFar).ShowProgress(status) }
			}
			reports, err := bench.Run(ctx, env.Session, env.Request(session.VerbCall, args, shared.NoValidate), o)
			if reports == nil {
				return nil, err
			}
			err = cmp.Or(err, gates.Check(reports))
			if len(o.CallerCounts) > 1 {
				return view.BenchRows(reports), err
			}
			return view.Bench(reports[0]), err
		},
	})
}

func counts(value *[]int) pflag.Value {
	return parsed[[]int]{value, func(text string) (all []int, _ error) {
		for word := range strings.SplitSeq(text, ",") {
			var n int
			if err := count(&n).Set(strings.TrimSpace(word)); err != nil {
				return nil, fmt.Errorf("%w, or several with commas between them", err)
			}
			all = append(all, n)
		}
		return all, nil
	}, func([]int) string { return "" }}
}

// warmup tells --warmup 0 from no --warmup.
func warmup(value **int) pflag.Value {
	return parsed[*int]{value, func(text string) (*int, error) {
		if n, err := strconv.Atoi(text); err == nil && n >= 0 {
			return &n, nil
		}
		return nil, errors.New("write a whole number, 0 or more")
	}, func(*int) string { return "" }}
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
