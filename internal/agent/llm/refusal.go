package llm

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Refusal is an error from a model's server, and what can be told from its words.
type Refusal struct {
	Status  int // 0 for an error inside a stream
	Message string

	Tool      string // the one tool that is blamed, by the name that the model knows
	BadSchema bool   // some tool's schema is blamed
	Overflow  bool   // the request is larger than the context
	Context   int    // in tokens, where an overflow states it

	code, param string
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
	return v.Get("error").Or(v.Get("response", "error"))
}

func (m *Model) newRefusal(status int, body string, tools []Tool) *Refusal {
	parsed, _ := rawjson.Parse(body)
	stated := errorIn(parsed).Or(parsed)
	message := cmp.Or(stated.Get("message").Or(stated.Get("detail")).Or(stated).Text(), body, http.StatusText(status))
	if upstream := stated.Get("metadata", "raw").Text(); upstream != "" { // OpenRouter's own message says little
		message += ": " + upstream
	}
	r := &Refusal{Status: status, Message: fault.Excerpt(strings.Join(strings.Fields(m.Mask(message)), " "), 1000),
		code: stated.Get("code").Text() + " " + stated.Get("type").Text(), param: stated.Get("param").Text()}
	if r.deniesAccess() || status == http.StatusTooManyRequests {
		return r
	}
	r.Overflow = status == http.StatusRequestEntityTooLarge || r.find(
		`context.(length|window|size)|(prompt|input) is too long|token count.*exceeds|maximum prompt length|reduce the length`) != nil
	if match := r.find(`(?:context length (?:is|of only|of)|context size \(|maximum prompt length is|tokens >|tokens allowed \(|n_ctx:) ?(\d+)`); match != nil {
		r.Context, _ = strconv.Atoi(match[1])
	}
	r.Context = cmp.Or(int(stated.Get("n_ctx").Int()), r.Context)
	if !r.Overflow && len(tools) > 0 {
		r.Tool = r.blamed(tools)
		r.BadSchema = r.find(`schema|grammar`) != nil
	}
	return r
}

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

// isPassing reports whether the same request may succeed later. Local servers
// answer 500 to requests that never will, and OpenAI 429 to an empty account.
func (r *Refusal) isPassing() bool {
	if r.Overflow || r.BadSchema || r.Tool != "" || r.find(`insufficient_quota|`+lacksTools) != nil {
		return false
	}
	if r.Status == 0 {
		return r.find(`overloaded|rate.limit|server_error|api_error`) != nil
	}
	return r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests ||
		r.Status >= http.StatusInternalServerError && r.Status != http.StatusNotImplemented
}

const lacksTools = `--jinja|--enable-auto-tool-choice|--tool-call-parser|support tool`

// explain adds the next step to a refusal.
func (m *Model) explain(r *Refusal) error {
	err := fault.Failed.Errorf("%s: %w", m.name, r)
	switch {
	case r.deniesAccess() && m.key != "":
		err.Hint = "check the key in " + m.keyName
	case r.deniesAccess():
		err.Hint = "no key was sent to " + m.address() + "; name the variable that holds one with --api-key-env NAME"
	case r.Tool != "":
		err.Hint = "the tool at fault is " + r.Tool
	case r.Overflow:
		err.Hint = "offer fewer tools with --hide, lower --max-result, or load the model with a larger context"
	case r.find(`tools.{0,40}(too long|maximum|at most)|too many (tools|functions)|(maximum|at most).{0,20}(tools|function)`) != nil:
		err.Hint = "offer fewer tools with --hide GLOB"
	case r.find(lacksTools) != nil:
		err.Hint = "use a model that can call tools; start llama.cpp with --jinja, and vLLM with --enable-auto-tool-choice and --tool-call-parser"
	case r.isPassing():
		err.Hint = "try again later"
	case r.find(`model.{0,80}(not.found|not exist)|(invalid|unknown) model|not_found_error`) != nil:
		err.Hint = "name another with --model; /model in a chat lists them"
	case r.Status >= http.StatusMultipleChoices && r.Status < http.StatusBadRequest:
		err.Hint = "a redirect is not followed, since the key would go with it; give the final address"
	case r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed:
		err.Hint = "check that " + m.address() + " offers the " + m.api.dialect().title + ", or choose another with --api"
	}
	return err
}
