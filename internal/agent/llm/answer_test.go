package llm

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestReasoningInTheContentIsSetApart(t *testing.T) {
	for _, c := range []struct{ content, text, reasoning string }{
		{"<think>why</think>\n\nParis", "Paris", "why"},
		{"\n<thinking>a</thinking> <think>b</think>Paris\n", "Paris\n", "ab"},
		{"◁think▷why◁/think▷Paris", "Paris", "why"},
		{"<think></think>\n", "", ""},
		{"<think>cut of", "", "cut of"},
		{"why\n</think>\n\nParis", "Paris", "why\n"},
		{"  <thin ice>", "  <thin ice>", ""},
		{"<", "<", ""},
		{"Write <think>\n</think>\n\nlike so", "Write <think>\n</think>\n\nlike so", ""},
	} {
		for size := 1; size <= len(c.content); size++ {
			var shown strings.Builder
			said := &answer{show: func(text string) { shown.WriteString(text) }}
			for piece := range slices.Chunk([]byte(c.content), size) {
				said.say(string(piece))
			}
			var reply Reply
			said.finish(&reply)
			if Text(reply.Parts) != c.text || reply.Reasoning != c.reasoning || said.content.String() != c.content {
				t.Fatalf("%q in pieces of %d: got %q after %q", c.content, size, Text(reply.Parts), reply.Reasoning)
			}
			if opens := !strings.HasPrefix(c.content, "why"); opens && shown.String() != c.text {
				t.Fatalf("%q in pieces of %d: showed %q", c.content, size, shown.String())
			}
		}
	}
}

func TestRetryWait(t *testing.T) {
	const never = -1
	const gemini = `[{"error":{"code":429,"details":[{"retryDelay": "37.5s"}]}}]`
	for name, c := range map[string]struct {
		status int
		header http.Header
		body   string
		want   time.Duration
	}{
		"unstated": {503, nil, "", time.Second},
		"milliseconds": {
			429, http.Header{"Retry-After-Ms": {"20"}, "Retry-After": {"1"}}, "", 20 * time.Millisecond,
		},
		"a past date":         {429, http.Header{"Retry-After": {"Mon, 02 Jan 2006 15:04:05 GMT"}}, "", 0},
		"Gemini":              {429, nil, gemini, 37500 * time.Millisecond},
		"Gemini's day":        {429, nil, strings.Replace(gemini, "37.5", "78413", 1), never},
		"Gemini at a gateway": {429, nil, `{"error":{"metadata":{"raw":"{\"retryDelay\":\"7s\"}"}}}`, 7 * time.Second},
		"told not to":         {500, http.Header{"X-Should-Retry": {"false"}}, "", never},
		"told to":             {400, http.Header{"X-Should-Retry": {"true"}}, "", time.Second},
		"502 in a stream":     {0, nil, `{"error":{"code":502,"message":"gone"},"choices":[{}]}`, time.Second},
		"502 in a choice":     {0, nil, `{"choices":[{"error":{"code":502,"message":"gone"}}]}`, time.Second},
		"402 in a stream":     {0, nil, `{"error":{"code":402,"message":"no credit"}}`, never},
	} {
		wait, mayPass := retryWait(newRefusal(c.status, c.header, c.body, nil), 1)
		if !mayPass {
			wait = never
		}
		if wait != c.want {
			t.Errorf("%s: got %s, want %s", name, wait, c.want)
		}
	}
}
