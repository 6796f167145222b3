package suite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpry/internal/session"
)

// verbAsk is the one kind of step that is no single request.
const verbAsk session.Verb = "ask"

// maxRuns bounds what one slip of a finger can cost at a model's vendor.
const maxRuns = 1000

// The keys of a test and of its expect, for each kind of step.
var (
	verbs    = []string{"call", "read", "prompt", "raw", "ask"}
	stepKeys = map[session.Verb][]string{
		session.VerbCall:   {"args", "validate"},
		session.VerbRead:   {"args", "validate"},
		session.VerbPrompt: {"args", "validate"},
		session.VerbRaw:    {"args"},
		verbAsk:            {"allow", "runs", "pass"},
	}
	commonStepKeys = []string{"name", "expect", "save", "answer", "reply"}
	expectKeys     = map[session.Verb][]string{
		session.VerbCall:   {"error", "structured"},
		session.VerbRead:   {"error"},
		session.VerbPrompt: {"error"},
		session.VerbRaw:    {"error", "structured"},
		verbAsk:            {"calls"},
	}
	commonExpectKeys = []string{"contains", "equals", "matches", "jq", "within"}
)

// test is one step of a file. Its texts are templates.
type test struct {
	name    string
	line    int
	verb    session.Verb
	subject string // a tool, URI, prompt, method or question
	args    *node
	checked bool
	answer  *node
	reply   string
	expect  expectations
	save    []field
	uses    []use

	allow      []string
	runs, pass int
}

// expectations say what an answer must be like. With none, it must be no error.
type expectations struct {
	contains, matches, conditions []*node
	equals, structured, calls     *node

	failure *node // set where an error is expected
	code    int64 // of that error, if any is named
	within  *node
	limit   time.Duration
}

func (p *parser) test(n *node) *test {
	t := &test{line: n.line}
	if t.verb = p.verb(n); p.err != nil {
		return t
	}
	verb := string(t.verb)
	p.keysFor(t.verb, n, "a test", slices.Concat([]string{verb}, commonStepKeys), stepKeys)
	t.subject = p.text(n.get(verb), verb)
	t.name = cmp.Or(p.text(n.get("name"), "name"), verb+" "+t.subject)
	t.checked = p.boolean(n.get("validate"), "validate", true)
	t.reply = p.text(n.get("reply"), "reply")
	t.args, t.answer = p.arguments(n.get("args"), t.verb), p.answer(n.get("answer"))
	t.expect = p.expectations(n.get("expect"), t.verb)
	if allow := n.get("allow"); allow != nil && (allow.kind != listNode || len(allow.items) > 0) {
		for _, glob := range p.texts(allow, "allow") {
			t.allow = append(t.allow, glob.text)
		}
	}
	t.runs = p.number(n.get("runs"), "runs", 1)
	if t.pass = p.number(n.get("pass"), "pass", t.runs); t.runs > maxRuns {
		p.fail(mistake(n.get("runs").line, "runs must be at most %d", maxRuns))
	} else if t.pass > t.runs {
		p.fail(mistake(n.get("pass").line, "pass is %d, but there are only %d runs", t.pass, t.runs))
	}
	for _, f := range n.fields {
		if f.name != "name" {
			t.uses = append(t.uses, p.references(f.value)...)
		}
	}
	t.save = p.settings(n.get("save"), "save")
	for _, f := range t.save {
		if !isName(f.name) {
			p.fail(mistake(f.line, "%q cannot name a variable", f.name).WithHint("use letters, digits, _ and -"))
		}
		p.jq(f.value)
		p.saved[f.name] = t
	}
	return t
}

func (p *parser) verb(n *node) session.Verb {
	given := slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return n.get(verb) == nil })
	if len(given) == 1 {
		return session.Verb(given[0])
	}
	if len(given) > 1 {
		p.fail(mistake(n.get(given[1]).line, "this test has both %s and %s", given[0], given[1]).WithHint(`start each test with "- "`))
	}
	p.keys(n, "a test", slices.Concat(verbs, commonStepKeys, stepKeys[session.VerbCall], stepKeys[verbAsk]))
	p.fail(mistake(n.line, "this test does nothing").WithHint("give it one of %s", strings.Join(verbs, ", ")))
	return ""
}

// keysFor is keys for a map whose keys depend on the kind of step.
func (p *parser) keysFor(verb session.Verb, n *node, what string, common []string, own map[session.Verb][]string) {
	known := slices.Concat(common, own[verb])
	for _, f := range n.fields {
		if slices.Contains(known, f.name) {
			continue
		}
		if slices.ContainsFunc(verbs, func(other string) bool { return slices.Contains(own[session.Verb(other)], f.name) }) {
			p.fail(mistake(f.line, "%s does not apply to %s", f.name, verb))
		} else if slices.Contains(commonExpectKeys, f.name) || slices.Contains(expectKeys[verb], f.name) {
			p.fail(mistake(f.line, "unknown key %q in %s", f.name, what).WithHint("indent it under expect:"))
		}
	}
	p.keys(n, what, known)
}

func (p *parser) arguments(n *node, verb session.Verb) *node {
	if n == nil || n.isNull() {
		return nil
	}
	if n.kind != mapNode && verb != session.VerbRaw && !isWholeVariable(n) {
		p.fail(mistake(n.line, "args must be a map, as in {city: London}"))
	}
	return n
}

func (p *parser) answer(n *node) *node {
	if n != nil && n.kind != mapNode && n.text != actionDecline && n.text != actionCancel {
		p.fail(mistake(n.line, "answer must be a map of a form's fields, or %s, or %s", actionDecline, actionCancel))
	}
	return n
}

func (p *parser) expectations(n *node, verb session.Verb) expectations {
	if n == nil {
		return expectations{}
	}
	if n.isNull() || n.kind == mapNode && len(n.fields) == 0 {
		p.fail(mistake(n.line, "expect is empty").WithHint("indent what is expected under it; or leave it out, and the step must merely succeed"))
	}
	p.keysFor(verb, n, "expect", commonExpectKeys, expectKeys)
	e := expectations{equals: n.get("equals"), structured: n.get("structured"), calls: p.calls(n.get("calls")), within: n.get("within"),
		contains: p.texts(n.get("contains"), "contains"), matches: p.texts(n.get("matches"), "matches"), conditions: p.texts(n.get("jq"), "jq")}
	for key, value := range map[string]*node{"equals": e.equals, "structured": e.structured} {
		if value != nil && value.kind == scalarNode && value.tag != stringTag {
			p.text(value, key)
		}
	}
	for _, pattern := range e.matches {
		if _, err := variables(nil).regexp(pattern.text); err != nil {
			p.fail(mistake(pattern.line, "%v", err).WithHint("matches takes a regular expression in RE2 syntax; for plain text use contains"))
		}
	}
	for _, condition := range e.conditions {
		p.jq(condition)
	}
	if failure := n.get("error"); failure != nil {
		var notCode error
		if e.code, notCode = strconv.ParseInt(failure.text, 10, 64); notCode == nil || yamlScalar(failure.text).Bool() {
			e.failure = failure
		} else if yamlScalar(failure.text).Raw() != "false" {
			p.fail(mistake(failure.line, "error must be true, false or a JSON-RPC code").WithHint("to check its text, write error: true beside contains:"))
		}
	}
	if e.within != nil {
		var err error
		if e.limit, err = time.ParseDuration(strings.ReplaceAll(e.within.text, " ", "")); err != nil || e.limit <= 0 {
			p.fail(mistake(e.within.line, "within must be a time with its unit, such as 500ms or 2s"))
		}
	}
	return e
}

func (p *parser) calls(n *node) *node {
	if n == nil {
		return nil
	}
	if n.kind != listNode {
		p.fail(mistake(n.line, "calls must be a list, as in [{tool: get_time}]"))
	}
	for _, call := range n.items {
		p.keys(call, "a call", []string{"tool", "args"})
		if p.text(call.get("tool"), "tool") == "" {
			p.fail(mistake(call.line, "this call names no tool"))
		}
		p.arguments(call.get("args"), session.VerbCall)
	}
	return n
}
