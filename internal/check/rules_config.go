package check

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/lazy"
)

// config is how a server is started or reached. Judging one reads no variable and starts nothing.
type config struct {
	entry   *hosts.Entry // nil for a server that is not saved
	subject string
	words   []string // of its command, masked
	address string
}

// newConfig takes an entry, a server that has been resolved, or both.
func newConfig(entry *hosts.Entry, server *servers.Server) *config {
	c := &config{entry: entry, subject: "the server"}
	if entry != nil {
		c.subject = hosts.Abbreviate(entry.File)
	}
	switch {
	case server != nil && server.Endpoint != nil:
		c.address = server.Endpoint.URL.String()
	case entry != nil && !entry.Disabled && entry.HiddenBy == nil:
		view := entry.Masked()
		c.address = view.URL
		c.words = strings.Fields(view.Command + " " + strings.Join(view.Args, " ")) // a shell's script too
	case server != nil && server.Command != nil:
		c.words = secret.MaskCommand(server.Command.Args)
	}
	return c
}

func (c *config) judge(found *findings) {
	for _, rule := range trustRules() {
		if rule.config != nil {
			rule.config(c, func(part, format string, args ...any) {
				found.report(rule, c.subject+part, format, args...)
			})
		}
	}
}

var literalSecret = &Rule{
	Name: "literal-secret", Level: Warning,
	Summary: "A project's file has a credential written out",
	Breaks:  "Its owner: whoever can read the project can use it",
	Fix:     "Refer to a variable, as in ${TOKEN}, and replace the credential if the file was ever shared",

	config: func(c *config, report reporter) {
		if c.entry == nil || c.entry.Scope != hosts.Project {
			return
		}
		judge := func(place, name string, value hosts.Text) {
			if hasCredential(name, writtenOut(value)) {
				report(": "+place, "has the credential %s", secret.Masked)
			}
		}
		for _, settings := range []map[string]hosts.Text{c.entry.Env, c.entry.Headers} {
			for _, name := range slices.Sorted(maps.Keys(settings)) {
				judge(brief(name), name, settings[name])
			}
		}
		judge("the URL", "", c.entry.URL)
		judge("the client secret", "secret", c.entry.OAuth.ClientSecret)
		flag := ""
		for _, word := range c.entry.Command {
			judge("the command", flag, word)
			flag = writtenOut(word)
			if !strings.HasPrefix(flag, "-") || strings.Contains(flag, "=") {
				flag = ""
			}
		}
	},
}

// writtenOut returns what a file holds of a text, with a placeholder for each reference that has no default.
func writtenOut(value hosts.Text) string {
	return value.Expand(func(part hosts.Part) string {
		switch {
		case part.Default != nil:
			return *part.Default
		case part.IsLikelyText():
			return "$" + part.Value
		}
		return "<reference>"
	})
}

var (
	placeholder = lazy.Regexp(`(?i)<.*>|^\$|^-|your|xxx|\*\*\*|\.\.\.|change.?me|replace|example|placeholder|dummy`)
	// innerSetting matches NAME=value and "Name: value" inside a word, such as a URL, a script or JSON.
	innerSetting = lazy.Regexp(`([\w-]+)(?:=|"?: *"|: )((?i:bearer |basic |token )?[^\s&;"']+)`)
	// bareCredential matches the password of a URL, and the tokens whose prefix gives them away.
	bareCredential = lazy.Regexp(`://[^\s/:@]*:([^\s/@]+)@|` +
		`\b((?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abp]-|AKIA|AIza|eyJ)[\w.-]{16,})`)
)

// hasCredential is stricter than package secret, which masks whatever is not plainly a setting.
func hasCredential(name, value string) bool {
	var found []string
	settings := append(innerSetting().FindAllStringSubmatch(value, -1), []string{"", name, value})
	for _, setting := range settings {
		if secret.Mentions(setting[1]) && !servers.IsURL(setting[2]) {
			found = append(found, secret.In(setting[1], setting[2])...)
		}
	}
	for _, match := range bareCredential().FindAllStringSubmatch(value, -1) {
		found = append(found, match[1]+match[2])
	}
	const shortest = 6
	return slices.ContainsFunc(found, func(text string) bool {
		return len(text) >= shortest && !placeholder().MatchString(text)
	})
}

var (
	// packageRunner matches a command that fetches a package, and has the rest of the line as its group.
	packageRunner = lazy.Regexp(
		`(?i)(?:^|[ /\\])(?:npx|bunx|pnpx|uvx|(?:pnpm|yarn) dlx|npm exec|uv tool run|pipx run)(?:\.exe|\.cmd)? (.+)`)
	// fixedPackage matches an exact version, a commit (which masking hides), a path, or a variable.
	fixedPackage = lazy.Regexp(`.@v?\d+\.\d+\.\d+[\w.+-]*$|==\d[\w.+!-]*$|[@#](?:[0-9a-f]{7,}|\*\*\*)|` +
		`^(?:[./~]|\w:[/\\]|file:)|\$\{`)
	// runnerOption matches the runners' options that take a value, other than the package.
	runnerOption = lazy.Regexp(`^--?(?:with.*|w|python|(?:default-|extra-)?index.*|i|registry|cache.*|prefix|` +
		`directory|project|env-file|constraints?|c|loglevel|node-options|exclude-newer)$`)
)

// fetchedPackage returns the package that a command would download, if any.
func fetchedPackage(words []string) (name string, isPython bool) {
	match := packageRunner().FindStringSubmatch(strings.Join(words, " "))
	if match == nil {
		return "", false
	}
	runner := strings.ToLower(strings.TrimSuffix(match[0], match[1]))
	isPython = strings.Contains(runner, "uv") || strings.Contains(runner, "pipx")
	args := strings.Fields(match[1])
	for i := 0; i < len(args); i++ {
		option, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(option, "-"):
			return strings.Trim(args[i], `"'`), isPython
		case slices.Contains([]string{"--no", "--no-install", "--offline"}, option):
			return "", false
		case hasValue && slices.Contains([]string{"--from", "--package", "--spec"}, option):
			return value, isPython
		case !hasValue && (runnerOption().MatchString(option) || isPython && option == "-p"):
			i++
		}
	}
	return "", false
}

var unpinnedPackage = &Rule{
	Name: "unpinned-package", Level: Warning,
	Summary: "A server is started by npx, uvx or their like, with no exact version",
	Breaks:  "Its users: any start may run a release that nobody has looked at",
	Fix:     "Name the version, as in some-server@1.2.3",

	config: func(c *config, report reporter) {
		name, isPython := fetchedPackage(c.words)
		isFixed := fixedPackage().MatchString(name) || isPython && pythonVersion().MatchString(name)
		if name != "" && !isFixed && (isPython || !c.hasInstalled(name)) {
			report("", "runs %s, whichever version that is today", brief(name))
		}
	},
}

// pythonVersion is exact with any number of parts, where npm takes @1.2 for a range.
var pythonVersion = lazy.Regexp(`@\d[\w.]*$`)

// hasInstalled reports whether npx would find a package in the server's folder, and so fetch nothing.
func (c *config) hasInstalled(name string) bool {
	folder := "."
	if c.entry != nil {
		folder = c.entry.Folder
	}
	return slices.ContainsFunc([]string{"node_modules", "node_modules/.bin"}, func(modules string) bool {
		_, err := os.Stat(filepath.Join(folder, modules, name))
		return err == nil
	})
}

// bridge matches the programs that pass messages on to a URL among their arguments.
var bridge = lazy.Regexp(`mcp-remote|mcp-proxy|supergateway|mcpry`)

var plainHTTP = &Rule{
	Name: "plain-http", Level: Warning,
	Summary: "A server on another machine is reached without TLS",
	Breaks:  "Its users: anyone on the way can read the calls and credentials, and rewrite the tools",
	Fix:     "Use https://, or a tunnel to this machine",

	config: func(c *config, report reporter) {
		addresses := []string{c.address}
		if slices.ContainsFunc(c.words, bridge().MatchString) {
			addresses = c.words
		}
		if i := slices.IndexFunc(addresses, isExposedServer); i >= 0 {
			report("", "connects to %s", showURL(addresses[i]))
		}
	},
}

// isExposedServer takes an address that may be masked, or have a variable after its host.
func isExposedServer(address string) bool {
	host := plainHost().FindStringSubmatch(strings.ToLower(address))
	return host != nil && host[1] != "0.0.0.0" && isExposed("http://"+host[1])
}

var plainHost = lazy.Regexp(`^http://(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#$@]+)(?:[:/?#]|$)`)
