package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// Patterns of refusals that no other form of the request can answer.
const (
	overflows = `context.(length|window|size)|(prompt|input) is too long|token count.*exceeds|` +
		`maximum prompt length|reduce the length`
	statesContext = `(?:context length (?:is|of only|of)|context size \(|maximum prompt length is|tokens >|` +
		`tokens allowed \(|n_ctx:) ?(\d+)`
	tooManyTools = `tools.{0,40}(too long|maximum|at most)|too many (tools|functions)|` +
		`(maximum|at most).{0,20}(tools|function)`
	lacksTools = `--jinja|--enable-auto-tool-choice|--tool-call-parser|support tool`
	lacksModel = `model.{0,80}(not.found|not exist)|(invalid|unknown) model|not_found_error`
)

// Refusal is an error from a model's server, and what can be told from its words.
type Refusal struct {
	Status  int // 0 for an error inside a stream that states none
	Message string

	Tool      string // the one tool that is blamed, by the name that the model knows
	BadSchema bool   // some tool's schema is blamed
	Overflow  bool   // the request is larger than the context
	Context   int    // in tokens, where an overflow states it

	code, param string
	shouldRetry string        // "true" or "false", where the server says
	wait        time.Duration // as long as the server asks for; negative where it does not
}

func (r *Refusal) Error() string {
	if r.Status == 0 {
		return r.Message
	}
	return fmt.Sprintf("%s (HTTP %d)", r.Message, r.Status)
}

// errorIn returns the error that an event or a body reports, in any of the shapes in use.
func errorIn(v rawjson.Value) rawjson.Value {
	for item := range v.Items() { // Gemini wraps it in a list
		return errorIn(item)
	}
	if v.Get("type").Text() == "error" || v.Get("object").Text() == "error" {
		return v.Get("error").Or(v)
	}
	for choice := range v.Get("choices").Items() { // OpenRouter may put it there
		return v.Get("error").Or(choice.Get("error"))
	}
	return v.Get("error").Or(v.Get("response", "error"))
}

// newRefusal reads an error. The status is 0 and the header nil for one inside a stream.
func newRefusal(status int, header http.Header, body string, tools []Tool) *Refusal {
	parsed, _ := rawjson.Parse(body)
	stated := errorIn(parsed).Or(parsed)
	if code := int(stated.Get("code").Int()); status == 0 && code >= http.StatusBadRequest && code < 600 {
		status = code // OpenRouter has answered 200 before it hears from the provider
	}
	message := cmp.Or(stated.Get("message").Or(stated.Get("detail")).Or(stated).Text(), body, http.StatusText(status))
	if upstream := stated.Get("metadata", "raw").Text(); upstream != "" { // OpenRouter's own message says little
		message += ": " + upstream
	}
	r := &Refusal{
		Status:      status,
		Message:     fault.Excerpt(strings.Join(strings.Fields(secret.Mask(message)), " "), 1000),
		code:        stated.Get("code").Text() + " " + stated.Get("type").Text(),
		param:       stated.Get("param").Text(),
		shouldRetry: header.Get("X-Should-Retry"),
		wait:        askedWait(header, body),
	}
	if r.deniesAccess() || status == http.StatusTooManyRequests {
		return r
	}
	r.Overflow = status == http.StatusRequestEntityTooLarge || r.says(overflows)
	if match := r.find(statesContext); match != nil {
		r.Context, _ = strconv.Atoi(match[1])
	}
	r.Context = cmp.Or(int(stated.Get("n_ctx").Int()), r.Context)
	if !r.Overflow && len(tools) > 0 {
		r.Tool = r.blamed(tools)
		r.BadSchema = r.says(`schema|grammar`)
	}
	return r
}

// HasTooManyTools reports whether the number of tools is blamed.
func (r *Refusal) HasTooManyTools() bool { return r.says(tooManyTools) }

// find matches a pattern against the refusal, in any letter case. Patterns are
// compiled here, where a request has already failed, and not at every start.
func (r *Refusal) find(pattern string) []string {
	return regexp.MustCompile("(?is)" + pattern).FindStringSubmatch(r.Message + " " + r.code + " " + r.param)
}

func (r *Refusal) says(pattern string) bool { return r.find(pattern) != nil }

// blamed finds the tool that a refusal names, or points to by its place in the list.
func (r *Refusal) blamed(tools []Tool) string {
	if match := r.find(`(?:schema|parameters) (?:for|of) (?:function|tool) ['"]?([\w-]+)`); match != nil {
		if slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == match[1] }) {
			return match[1]
		}
	}
	for _, pattern := range []string{`function_declarations\[(\d+)`, `\btools[\[.](\d+)`} {
		if match := r.find(pattern); match != nil {
			if i, err := strconv.Atoi(match[1]); err == nil && i < len(tools) {
				return tools[i].Name
			}
		}
	}
	return ""
}

func (r *Refusal) deniesAccess() bool {
	return r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden
}

// explain adds the next step to a refusal. Any other error has one already.
func (m *Model) explain(err error, api API) error {
	r, isRefusal := errors.AsType[*Refusal](err)
	if !isRefusal {
		return err
	}
	return fault.Failed.Errorf("%s: %w", m.name, r).WithHint("%s", m.hint(r, api))
}

func (m *Model) hint(r *Refusal, api API) string {
	switch {
	case r.deniesAccess() && m.keys != nil:
		return "check the key in " + m.keyVariables()
	case r.deniesAccess():
		return "no key was sent to " + m.Address() + "; name the variable that holds one with --api-key-env NAME"
	case r.Tool != "":
		return "the tool at fault is " + r.Tool
	case r.Overflow:
		return "offer fewer tools with --only or --hide, lower --max-result, or load the model with a larger context"
	case api == Chat && r.says(wantsResponses):
		return "use --api responses"
	case r.says(tooManyTools):
		return "offer fewer tools with --only GLOB or --hide GLOB"
	case r.says(lacksTools):
		return "use a model that can call tools; start llama.cpp with --jinja, " +
			"and vLLM with --enable-auto-tool-choice and --tool-call-parser"
	case r.mayPass():
		return "try again later"
	case r.says(lacksModel):
		return "name another with --model; /model in a chat lists them"
	case r.Status >= http.StatusMultipleChoices && r.Status < http.StatusBadRequest:
		return "a redirect is not followed, since the key would go with it; give the final address"
	case r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed:
		return "check that " + m.Address() + " offers the " + api.dialect().title + ", or choose another with --api"
	}
	return ""
}

const (
	maxRetries  = 3
	firstWait   = 500 * time.Millisecond // doubles with each retry
	longestWait = time.Minute            // a server that asks for more is not waited for
)

// retryWait returns how long to wait before the same request is sent again, if that is worth doing.
func retryWait(err error, retries int) (_ time.Duration, mayPass bool) {
	wait := firstWait << retries
	mayPass = isBroken(err)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		mayPass = refusal.mayPass()
		if refusal.wait >= 0 {
			wait = refusal.wait
		}
	}
	return wait, mayPass && retries < maxRetries && wait <= longestWait
}

// mayPass reports whether the same request may succeed later. Local servers
// answer 500 to requests that never will, and OpenAI 429 to an empty account.
func (r *Refusal) mayPass() bool {
	switch {
	case r.shouldRetry == "true" || r.shouldRetry == "false":
		return r.shouldRetry == "true"
	case r.Overflow || r.BadSchema || r.Tool != "" || r.says(`insufficient_quota|`+lacksTools):
		return false
	}
	switch r.Status {
	case 0:
		return r.says(`overloaded|rate.limit|server_error|api_error`)
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return r.Status >= http.StatusInternalServerError && r.Status != http.StatusNotImplemented
}

// askedWait returns the wait that a server asks for, in any of the ways in use, and -1 where it asks for none.
func askedWait(header http.Header, body string) time.Duration {
	spellings := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"}
	// Gemini says it in the body, which a gateway may pass on inside a string.
	if match := regexp.MustCompile(`retryDelay[\\":\s]+([\d.]+s)`).FindStringSubmatch(body); match != nil {
		spellings = append(spellings, match[1])
	}
	for _, spelling := range spellings {
		if wait, err := time.ParseDuration(spelling); err == nil {
			return wait
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return -1
}
