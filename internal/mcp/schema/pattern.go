package schema

import (
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpry/internal/fault"
	"mcpry/internal/sys/lazy"
)

// pattern is an ECMAScript regular expression. It is compiled when it is first needed, so one that is broken
// spoils only the validations that reach it.
type pattern struct {
	source  string
	compile func() (*regexp2.Regexp, error)
	meter   *meter
	// hopeless is the length of the shortest text that it gave up on. Each further one would take as long.
	hopeless int
}

func (m *meter) newPattern(source string) (jsonschema.Regexp, error) {
	compile := sync.OnceValues(func() (*regexp2.Regexp, error) { return compilePattern(source) })
	return &pattern{source, compile, m, math.MaxInt}, nil
}

func (p *pattern) String() string { return p.source }

// MatchString can return no error, so it leaves one with the meter.
func (p *pattern) MatchString(text string) bool {
	if p.meter.spend(1) != nil {
		return false
	}
	start := time.Now()
	compiled, err := p.compile()
	if err != nil {
		p.meter.err = fmt.Errorf("its pattern %q is not a regular expression", fault.Excerpt(p.source, 100))
		return false
	}
	if len(text) < p.hopeless {
		matches, err := compiled.MatchString(text)
		p.meter.patternTime -= time.Since(start)
		if err != nil {
			p.hopeless = len(text)
		} else if p.meter.patternTime >= 0 {
			return matches
		}
	}
	p.meter.err = limitError("its pattern %q backtracks too much", fault.Excerpt(p.source, 100))
	return false
}

var surrogatePair = lazy.Regexp(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

// compilePattern reads a pattern as JavaScript does with the u flag. The RE2 option adds (?P<name>), as Python
// servers write a group.
func compilePattern(source string) (*regexp2.Regexp, error) {
	source = surrogatePair().ReplaceAllStringFunc(source, joinSurrogates)
	compiled, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode|regexp2.RE2,
		regexp2.OptionMaxBacktrackingStackSize(maxBacktracking))
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = maxMatchTime
	return compiled, nil
}

// joinSurrogates respells a pair such as \ud83d\ude00, which regexp2 would take for two characters.
func joinSurrogates(escape string) string {
	if escape == `\\` {
		return escape
	}
	high, _ := strconv.ParseUint(escape[2:6], 16, 16)
	low, _ := strconv.ParseUint(escape[8:], 16, 16)
	return fmt.Sprintf(`\u{%x}`, utf16.DecodeRune(rune(high), rune(low)))
}
