package recording

import (
	"crypto/sha256"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// requestKey is equal for requests that match.
type requestKey [16]byte

// comparableParams returns what a request's params must share with a recorded one's.
func comparableParams(m *jsonrpc.Message) rawjson.Value {
	if m.Method == mcp.MethodInitialize || m.Method == mcp.MethodDiscover {
		return rawjson.EmptyObject // they only say who the client is
	}
	if m.Params.IsSet() && !m.Params.IsObject() {
		return m.Params.Canonical()
	}
	return rawjson.Object(slices.DeleteFunc(slices.Clone(m.Params.Members()), func(p rawjson.Member) bool {
		return p.Name == "_meta" || p.Name == "arguments" && p.Value.Len() == 0
	})...).Canonical()
}

func keyOf(m *jsonrpc.Message) requestKey {
	digest := sha256.Sum256([]byte(m.Method + " " + comparableParams(m).Raw()))
	return requestKey(digest[:])
}

// match returns the key of the recorded request that m repeats. Where that had a secret, any text matches.
func (x *index) match(m *jsonrpc.Message) (key requestKey, found bool) {
	key = keyOf(m)
	if x.answers[key] != nil {
		return key, true
	}
	params := comparableParams(m).Raw()
	for recorded := range x.requests(x.masked[m.Method]) {
		if fitsMasked(params, comparableParams(recorded).Raw()) {
			return keyOf(recorded), true
		}
	}
	return key, false
}

// fitsMasked reports whether two JSON texts differ only where a string in the second has a secret masked.
func fitsMasked(text, masked string) bool {
	const partOfString = `(?:[^"\\]|\\.)+`
	if start, _, _ := strings.Cut(masked, secret.Masked); !strings.HasPrefix(text, start) {
		return false
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(masked), regexp.QuoteMeta(secret.Masked), partOfString)
	fits, _ := regexp.MatchString("^"+pattern+"$", text)
	return fits
}

// nearest returns the params of the most similar recorded request, preferring one about the same thing.
func (x *index) nearest(m *jsonrpc.Message) string {
	const compared, shown = 200, 500 // edit distance is quadratic
	wanted, subject := fault.Excerpt(comparableParams(m).Raw(), compared), mcp.Subject(m.Method, m.Params)
	best, bestDistance := "", 3*compared
	for recorded := range x.requests(x.byMethod[m.Method]) {
		params := comparableParams(recorded).Raw()
		distance := levenshtein.ComputeDistance(wanted, fault.Excerpt(params, compared))
		if mcp.Subject(m.Method, recorded.Params) != subject {
			distance += compared
		}
		if distance < bestDistance {
			best, bestDistance = fault.Excerpt(params, shown), distance
		}
	}
	return best
}

// requests reads the latest of some recorded requests, from the last back.
func (x *index) requests(places []span) iter.Seq[*jsonrpc.Message] {
	const most = 5000
	return func(yield func(*jsonrpc.Message) bool) {
		for _, at := range slices.Backward(places[max(0, len(places)-most):]) {
			m, err := x.reader.message(at)
			if err != nil || !yield(m) {
				return
			}
		}
	}
}
