// Package faulty is a server that keeps every rule of check, but for the one
// answer that a test gives it. docs/rules.md explains how answers are written.
package faulty

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// Server speaks one revision: the stateless one, or the one before it.
type Server struct {
	Stateless bool
	On        string // a request, or a part of what the server offers
	Answer    string

	listings atomic.Int64
	opened   atomic.Int64
	ended    sync.Map // session ids

	mu     sync.Mutex
	called []string
}

// Called returns the name in each tools/call that has come over HTTP, refused or not.
func (s *Server) Called() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.called)
}

// The answers that are no message.
const (
	usual   = "(as usual)"
	nothing = "(nothing)"
	exit    = "(exit)"
	freeze  = "(freeze)"
)

var repetition = regexp.MustCompile(`<(\d+) times ([^>]*)>`)

// given returns the test's answer if it is for one of these occasions.
func (s *Server) given(occasions ...string) (string, bool) {
	if s.On == "" || !slices.Contains(occasions, s.On) {
		return usual, false
	}
	return repetition.ReplaceAllStringFunc(s.Answer, func(notation string) string {
		parts := repetition.FindStringSubmatch(notation)
		count, _ := strconv.Atoi(parts[1])
		return strings.Repeat(parts[2], count)
	}), true
}

// part returns a part of what the server offers.
func (s *Server) part(name, healthy string) rawjson.Value {
	if answer, ok := s.given(name); ok {
		return rawjson.MustParse(answer)
	}
	return rawjson.MustParse(healthy)
}

// say returns the lines of the answer to a message.
func (s *Server) say(m *jsonrpc.Message, occasions ...string) (lines []string) {
	healthy, more := s.healthyAnswer(m)
	answer, _ := s.given(append(more, occasions...)...)
	for line := range strings.SplitSeq(strings.Replace(answer, usual, healthy, 1), "\n") {
		if fragment, err := rawjson.Parse(strings.ReplaceAll(line, ":NaN", `:"(NaN)"`)); err == nil {
			line = strings.ReplaceAll(s.complete(m, fragment).Raw(), `"(NaN)"`, "NaN")
		}
		if line != nothing {
			lines = append(lines, line)
		}
	}
	return lines
}

// complete adds what every message and every stateless result has, unless it is
// there. A member with the value "(missing)" is then taken out.
func (s *Server) complete(request *jsonrpc.Message, fragment rawjson.Value) rawjson.Value {
	if result := fragment.Get("result"); s.Stateless && result.IsObject() {
		stateless := rawjson.MustParse(`{"resultType":"complete","ttlMs":0,"cacheScope":"public"}`)
		fragment = fragment.With("result", overlay(stateless, result))
	}
	envelope := rawjson.MustParse(`{"jsonrpc":"2.0"}`)
	if !fragment.Get("method").Exists() {
		envelope = envelope.With("id", request.ID)
	}
	return overlay(envelope, fragment)
}

func overlay(base, over rawjson.Value) rawjson.Value {
	for _, m := range over.Members() {
		if m.Value.Text() == "(missing)" {
			m.Value = rawjson.Value{}
		}
		base = base.With(m.Name, m.Value)
	}
	return base
}

// ServeStdio serves until the input ends, or the answer is to exit.
func (s *Server) ServeStdio() {
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		m, _ := jsonrpc.FromJSON(rawjson.MustParse(in.Text()))
		for _, line := range s.say(m) {
			if line == exit {
				fmt.Fprintln(os.Stderr, "panic: as asked")
				os.Exit(1)
			}
			if line == freeze {
				time.Sleep(time.Minute)
			}
			fmt.Println(line)
		}
	}
	if answer, _ := s.given("the end of its input"); answer == nothing {
		time.Sleep(time.Minute)
	}
}

func (s *Server) revision() mcp.Revision {
	if s.Stateless {
		return mcp.Latest
	}
	return mcp.LatestStateful
}
