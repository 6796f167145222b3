package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/session"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/web/apphost"
	"mcpry/internal/web/headless"
)

func (a *app) appCommand() *cobra.Command {
	var shown apphost.Options
	return a.serverCommand(&command.Command{
		Name:    "app",
		Args:    "<tool> [arguments]",
		Summary: "Call a tool and show its MCP App",
		Help: `The tool's view opens in your browser, beside its messages and its problems.
With -o or --json it runs without a window, in the Chrome, Chromium or Edge that
is installed or that MCPRY_BROWSER names. It then exits 1 if the tool fails, or
if the view never initialises, throws, or breaks its content security policy.`,
		Examples: []string{`app demo get_current_weather city=London`,
			`app demo get_current_weather city=London --theme dark -o weather.png`},
		MinArgs:  1,
		MaxArgs:  command.Unlimited,
		Complete: command.Call.Complete,
		Explain:  command.Call.Explain,
		Flags: func(flags *pflag.FlagSet, o *command.Options) {
			flags.StringVarP(&o.Output, "output", "o", "", "save a screenshot to this `FILE.png`")
			flags.BoolVar(&o.Force, "force", false, "let -o replace a file")
			flags.Var(oneOf(&shown.Theme, "light", "dark"), "theme", "show the view in this `THEME`: light or dark")
			flags.Func("size", "give the view this fixed `SIZE` in pixels, such as 800x600", viewSize(&shown))
		},
		Run: func(ctx context.Context, env *command.Env, args []string, o command.Options) (view.Result, error) {
			if err := checkScreenshot(o); err != nil {
				return nil, err
			}
			step, err := env.Prepare(ctx, env.Request(session.VerbCall, args, false))
			switch {
			case err != nil:
				return nil, err
			case o.Output != "" || o.WantsJSON():
				return judgeApp(ctx, env, step, shown, o)
			}
			return nil, openApp(ctx, env, step, shown)
		},
	})
}

func viewSize(o *apphost.Options) func(string) error {
	return func(text string) error {
		width, height, _ := strings.Cut(strings.ToLower(text), "x")
		o.Width, _ = strconv.Atoi(width)
		o.Height, _ = strconv.Atoi(height)
		if min(o.Width, o.Height) < 1 || max(o.Width, o.Height) > 8000 {
			return errors.New("write a width and a height of up to 8000 pixels, such as 800x600")
		}
		return nil
	}
}

func checkScreenshot(o command.Options) error {
	switch {
	case o.Output == "":
		return nil
	case !strings.HasSuffix(strings.ToLower(o.Output), ".png"):
		return fault.Usage.Errorf("a screenshot is a PNG file, and %s is not named as one", o.Output).
			WithHint("write -o view.png")
	}
	return savefile.Check(o.Output, o.Force)
}

// judgeApp runs a view without a window. The screenshot of a view that fails is saved too, since it shows how.
func judgeApp(
	ctx context.Context, env *command.Env, step session.Step, shown apphost.Options, o command.Options,
) (view.Result, error) {
	page, err := headless.Show(ctx, env.Session, step, shown)
	if err != nil {
		return nil, err
	}
	defer page.Close()
	if o.Output != "" {
		var image []byte
		image, err = page.Screenshot(ctx)
		if err == nil {
			err = savefile.Write(o.Output, image, 0o666, o.Force)
		}
		if err == nil {
			env.Console.Err.Printf("saved %s (%s)\n", o.Output, display.Size(len(image)))
		}
	}
	report := page.Report(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return view.App(report), cmp.Or(stepFailure(page.Step), report.Err(), err)
}

func stepFailure(step session.Step) error {
	if step.ToolFailed() {
		return fault.Failed.Errorf("tool %s reported an error", step.Name).WithHint("mcpry call shows it")
	}
	return step.Err
}

// openApp shows a view in the user's browser until they interrupt.
func openApp(ctx context.Context, env *command.Env, step session.Step, shown apphost.Options) error {
	opened, pages, err := apphost.OpenAlone(ctx, env.Session, step, shown)
	if err != nil {
		return err
	}
	defer opened.Close()
	env.Console.Out.Printf("%s\n", pages.URL(opened.Route()))
	env.Console.Err.Printf("The view is at that address. Press Ctrl-C to stop.\n")
	if err := pages.Open(opened.Route()); err != nil {
		env.Tap.Warnf("cannot open a browser: %v", err)
	}
	step = env.Run(ctx, step)
	opened.Finish(step)
	if err := stepFailure(step); err != nil && ctx.Err() == nil {
		env.Tap.Warnf("%v", err)
	}
	_ = env.Watch(ctx, nil, opened.Notify, func() {}) // a server need not report changes
	<-ctx.Done()
	return nil
}
