// Package headless shows a tool's view in a browser without a window, to photograph it and to test it.
//
// It uses the Chrome, Chromium or Edge that is installed, and never downloads one. The browser gets a new profile,
// and is driven through a pipe, so no other program can join in. It keeps its sandbox, except under root, where it
// cannot have one.
package headless

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/chromedp"

	"mcpry/internal/fault"
)

// Variable names the browser's program.
const Variable = "MCPRY_BROWSER"

// Find returns the path of the browser.
func Find() (string, error) {
	if name := os.Getenv(Variable); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fault.Usage.Errorf("%s: %w", Variable, err).WithHint("set it to Chrome, Chromium or Edge")
		}
		return path, nil
	}
	names := []string{
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "chrome",
	}
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
		names = append(names, "/Applications/"+app+".app/Contents/MacOS/"+app)
	}
	for _, program := range []string{"Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"} {
		for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
			names = append(names, filepath.Join(os.Getenv(folder), "/", program))
		}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fault.Usage.Errorf("showing a view without a window needs Chrome, Chromium or Edge, and none was found").
		WithHint("install one, as with apt install chromium or brew install google-chrome, or name it in %s", Variable)
}

// Launch starts a browser, and returns the chromedp context of its tab. The browser can reach loopback and these
// hosts. No other name resolves, since no flag stops all of the requests that it makes for itself.
func Launch(ctx context.Context, hosts ...string) (tab context.Context, stop func(), _ error) {
	path, err := Find()
	if err != nil {
		return nil, nil, err
	}
	scratch, err := os.MkdirTemp("", "mcpry") // the browser is killed, so it cannot tidy up by itself
	if err != nil {
		return nil, nil, err
	}
	rules := append([]string{"MAP * ~NOTFOUND", "127.0.0.1", "localhost"}, hosts...)
	allocator, kill := chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:],
		[]chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path),
			chromedp.Env("TMPDIR=" + scratch),
			chromedp.Flag("host-resolver-rules", strings.Join(rules, ", EXCLUDE ")),
			chromedp.Flag("no-proxy-server", true), // a proxy would resolve the names itself
			chromedp.Flag("disable-component-update", true),
		})...)
	stop = sync.OnceFunc(func() {
		kill()
		_ = os.RemoveAll(scratch)
	})
	tab, _ = chromedp.NewContext(allocator, chromedp.WithLogf(func(string, ...any) {})) // it ends with its parent
	if err := chromedp.Do(tab); err != nil {
		stop()
		return nil, nil, cmp.Or[error](ctx.Err(), fault.Unreachable.Errorf("cannot start %s: %w", path, err).
			WithHint("name another Chrome, Chromium or Edge in %s", Variable))
	}
	return tab, stop, nil
}
