// Package browser opens web pages, and nothing else.
//
// The address often comes from a server, and a system's opener starts whatever program a scheme is tied to. So
// only http and https pass, and the address goes to the opener as one argument, never through a shell.
package browser

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"runtime"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/fault"
)

// Parse accepts only http and https URLs. Other schemes start other programs.
func Parse(address string) (*url.URL, error) {
	page, err := url.Parse(address)
	if err != nil || page.Scheme != "http" && page.Scheme != "https" || page.Hostname() == "" {
		return nil, fmt.Errorf("%q is not an http or https URL", fault.Excerpt(address, 200))
	}
	return page, nil
}

// Open shows a page in the program that $BROWSER names, or else the system's.
// It does not wait for it, since some return only when their window closes.
func Open(page *url.URL) error {
	if _, err := Parse(page.String()); err != nil {
		return err
	}
	words, _ := shellquote.Split(os.Getenv("BROWSER"))
	switch {
	case len(words) > 0:
	case runtime.GOOS == "darwin":
		words = []string{"open"}
	case runtime.GOOS == "windows":
		words = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		words = []string{"xdg-open"}
	}
	cmd := exec.Command(words[0], append(words[1:], page.String())...)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}
