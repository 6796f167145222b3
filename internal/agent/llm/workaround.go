package llm

import (
	"net/http"
	"regexp"

	"mcpry/internal/rawjson"
)

// workaround is a set of changes to a request. Servers that speak the same API
// disagree on these points, and only a refusal tells which side one is on.
type workaround uint32

const (
	withoutReplay        workaround = 1 << iota // no encrypted or signed reasoning is asked for or sent back
	withoutUsage                                // no stream_options
	withoutTemperature                          // reasoning models take none
	withoutMedia                                // a note stands in for each image and PDF
	withCompletionTokens                        // max_completion_tokens, for OpenAI behind another address
	withSignatures                              // Gemini wants one on every call
	withReasoning                               // DeepSeek and Kimi want some on every message
)

var remedies = []struct {
	workaround
	complaint string
}{
	{withSignatures, `missing.{0,20}thought_signature`},
	{withReasoning, `missing.{0,20}reasoning_content|reasoning_content.{0,60}(missing|passed back|required)`},
	{withoutReplay, `encrypted|\binclude\b|signature|reasoning|thinking`},
	{withoutUsage, `stream_options|include_usage`},
	{withoutTemperature, `temperature`},
	{withCompletionTokens, `max_completion_tokens`},
	{withoutMedia, `image|vision|multi-?modal|\bpdf\b|\bfile\b|content.{0,40}string`},
}

// remedy returns a workaround that answers a refusal and would change the request, if there is one.
func (m *Model) remedy(refusal *Refusal, r Request, applied workaround, sent rawjson.Value) workaround {
	if refusal.Overflow || refusal.Tool != "" || refusal.deniesAccess() || refusal.Status == http.StatusTooManyRequests {
		return 0
	}
	for _, remedy := range remedies {
		if applied&remedy.workaround == 0 && refusal.find(remedy.complaint) != nil && m.encode(r, applied|remedy.workaround).Raw() != sent.Raw() {
			return remedy.workaround
		}
	}
	return 0
}

// find matches a pattern against the refusal, in any letter case. Patterns are
// compiled here, where a request has already failed, and not at every start.
func (r *Refusal) find(pattern string) []string {
	return regexp.MustCompile("(?is)" + pattern).FindStringSubmatch(r.Message + " " + r.code + " " + r.param)
}
