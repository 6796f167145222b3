package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers"
)

// sharedFlags are the flags that every command takes.
type sharedFlags struct {
	target servers.Options
	client client.Options
	model  modelFlags

	verbose, trace bool
	record         string
	meta           []string

	roots, answers []string
	reply          string
	allowSampling  bool

	sections []flagSection
}

// flagSection is a heading in `mcpry help flags`.
type flagSection struct {
	title string
	flags *pflag.FlagSet
}

func (f *sharedFlags) bind(all *pflag.FlagSet) {
	section := func(title string, binders ...func(*pflag.FlagSet)) {
		flags := pflag.NewFlagSet(title, pflag.ContinueOnError)
		flags.SortFlags = false
		for _, bind := range binders {
			bind(flags)
		}
		f.sections = append(f.sections, flagSection{title, flags})
		all.AddFlagSet(flags)
	}
	section("Seeing what happens", f.bindLogs)
	section("Reaching a server", f.bindServer, f.bindSaved)
	section("Logging in", f.bindLogin)
	section("Answering a server", f.bindAnswers)
	section("Models", f.model.bind)
	section("Limits", f.bindLimits)
}

func (f *sharedFlags) bindLogs(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log a line a step, and the server's stderr")
	flags.BoolVar(&f.trace, "trace", false, "log every message as it is sent")
	flags.StringVar(&f.record, "record", "", "append every message to this `FILE`")
	flags.Var(oneOf(&f.client.LogLevel, mcp.LogLevels...), "log-level", "show the server's log messages from this `LEVEL` up")
}

func (f *sharedFlags) bindServer(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.target.Env, "env", "e", nil, "set a variable as `NAME=value`, or pass NAME on")
	flags.StringArrayVar(&f.target.EnvFiles, "env-file", nil, "load variables from this `FILE`")
	flags.BoolVar(&f.target.CleanEnv, "clean-env", false, "pass only the few variables that desktop hosts pass")
	flags.StringVar(&f.target.Cwd, "cwd", "", "run the server in this `DIR`")
	flags.StringArrayVarP(&f.target.Headers, "header", "H", nil, "add an HTTP header, as `'Name: value'`")
	flags.Var(oneOf(&f.target.Binding, transport.Streamable, transport.LegacySSE), "transport", "pin the HTTP transport: `http|sse`")
	flags.Var(oneOf(&f.client.Revision, mcp.Revisions...), "protocol", "pin a `REVISION`, such as "+string(mcp.LatestStateful))
	flags.StringArrayVar(&f.meta, "meta", nil, "add `key=value` or key:=json to each request's _meta")
}

func (f *sharedFlags) bindAnswers(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.answers, "answer", nil, "fill in a server's form with `name=value`; {} takes its defaults")
	flags.StringArrayVar(&f.roots, "root", nil, "offer this `DIR` as a root")
	flags.StringVar(&f.reply, "reply", "", "answer sampling requests with this `TEXT`")
	flags.BoolVar(&f.allowSampling, "allow-sampling", false, "let servers use the model without asking")
}

func (f *sharedFlags) bindLimits(flags *pflag.FlagSet) {
	limits := &f.client.Limits
	*limits = client.DefaultLimits
	flags.Var(duration(&limits.Timeout), "timeout", "wait this `TIME` for a reply or progress")
	flags.Var(duration(&limits.MaxTime), "max-time", "give one request this `TIME`, whatever its progress")
	flags.Var(duration(&limits.StartTimeout), "start-timeout", "wait this `TIME` for a server's first reply")
	flags.Var(byteSize(&limits.MaxMessage), "max-message", "refuse a message, or a whole list, over this `SIZE`")
	flags.Var(count(&limits.MaxItems), "max-items", "refuse a list of more than `N` items")
	flags.Var(count(&limits.MaxRounds), "max-rounds", "let a request come back for input `N` times")
}

// parsed is a flag whose text is checked and converted by a function.
type parsed[T any] struct {
	value *T
	parse func(string) (T, error)
	show  func(T) string
}

func (p parsed[T]) Set(text string) error {
	value, err := p.parse(text)
	if err == nil {
		*p.value = value
	}
	return err
}

func (p parsed[T]) String() string { return p.show(*p.value) }
func (parsed[T]) Type() string     { return "value" }

// choice is a flag with a fixed set of values, which Tab offers.
type choice struct {
	pflag.Value
	words []string
}

func oneOf[T ~string](value *T, choices ...T) pflag.Value {
	words := make([]string, len(choices))
	for i, word := range choices {
		words[i] = string(word)
	}
	return choice{parsed[T]{value, func(text string) (T, error) {
		if text = strings.ToLower(text); slices.Contains(words, text) {
			return T(text), nil
		}
		return "", fmt.Errorf("choose from %s", strings.Join(words, ", "))
	}, func(word T) string { return string(word) }}, words}
}

func completeChoices(cmd *cobra.Command) {
	cmd.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if c, ok := flag.Value.(choice); ok {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

// duration takes a bare number as seconds.
func duration(value *time.Duration) pflag.Value {
	return parsed[time.Duration]{value, func(text string) (time.Duration, error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		if d, err := time.ParseDuration(text); err == nil && d > 0 {
			return d, nil
		}
		return 0, errors.New("write a time above zero, such as 500ms, 30s or 5m")
	}, func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
	}}
}

func byteSize(value *int64) pflag.Value {
	return parsed[int64]{value, func(text string) (int64, error) {
		if size, err := humanize.ParseBytes(text); err == nil && size > 0 && size < 1<<40 {
			return int64(size), nil
		}
		return 0, errors.New("write a size above zero, such as 512MiB")
	}, func(size int64) string { return humanize.IBytes(uint64(size)) }}
}

func count(value *int) pflag.Value {
	return parsed[int]{value, func(text string) (int, error) {
		if n, err := strconv.Atoi(text); err == nil && n > 0 {
			return n, nil
		}
		return 0, errors.New("write a whole number above zero")
	}, strconv.Itoa}
}

func flagError(cmd *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fault.Usage.Errorf("--%s: %w", bad.GetFlag().Name, errors.Unwrap(err))
	}
	usage := fault.Usage.Errorf("%w", err).WithHint("see %s --help; a server's own flags go in its quoted command, or after --", cmd.CommandPath())
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if nearest := suggest.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
			usage.Hint = "did you mean --" + nearest + "?"
		}
		if strings.Contains(cmd.Use, "[arguments]") {
			usage.Hint = "an argument is written " + unknown.GetSpecifiedName() + "=value. Or, " + usage.Hint
		}
	}
	return usage
}
