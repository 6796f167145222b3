package suite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/session"
)

// verbAsk puts a question to a model.
const verbAsk session.Verb = "ask"

// maxRuns bounds what one slip of a finger can cost at a model's vendor.
const maxRuns = 1000

type keysByVerb map[session.Verb][]string

// The keys of a test and of its expect, for each kind of step.
var (
	verbs    = []string{"call", "read", "prompt", "raw", "ask", "app"}
	stepKeys = keysByVerb{
		session.VerbCall:   {"args", "validate"},
		session.VerbRead:   {"args", "validate"},
		session.VerbPrompt: {"args", "validate"},
		session.VerbRaw:    {"args"},
		verbAsk:            {"allow", "runs", "pass"},
		verbApp:            {"args", "do"},
	}
	commonStepKeys = []string{"name", "expect", "save", "answer", "reply"}
	expectKeys     = keysByVerb{
		session.VerbCall:   {"error", "snapshot", "structured"},
		session.VerbRead:   {"error", "snapshot", "structured"},
		session.VerbPrompt: {"error", "snapshot"},
		session.VerbRaw:    {"error", "snapshot", "structured"},
		verbAsk:            {"calls"},
		verbApp:            {"calls", "error"},
	}
	commonExpectKeys = []string{"contains", "equals", "matches", "jq", "within"}
)

// test is one step of a file. Its texts are templates.
type test struct {
	name    string
	line    int
	verb    session.Verb
	subject string // a tool, URI, prompt, method or question
	args    *yaml.Node
	checked bool
	answer  *yaml.Node
	reply   string
	expect  expectations
	save    *yaml.Node
	uses    []use

	snapshotName string // unique in its file

	allow      []*yaml.Node
	runs, pass int
	actions    []action
}

// expectations say what an answer must be like. With none, it must be no error.
type expectations struct {
	contains, matches, conditions, ignore []*yaml.Node
	equals, structured, calls, snapshot   *yaml.Node

	failure *yaml.Node // set where an error is expected
	code    int64      // of that error, if any is named
	within  *yaml.Node
	limit   time.Duration
}

func (p *parser) test(n *yaml.Node) *test {
	t := &test{line: n.Line, verb: p.verb(n)}
	if p.err != nil {
		return t
	}
	verb := string(t.verb)
	p.keysFor(t.verb, n, "a test", slices.Concat([]string{verb}, commonStepKeys), stepKeys)
	t.subject = p.text(get(n, verb), verb)
	t.name = cmp.Or(p.text(get(n, "name"), "name"), verb+" "+t.subject)
	t.checked = p.boolean(get(n, "validate"), "validate", true)
	t.reply = p.text(get(n, "reply"), "reply")
	t.args = p.arguments(get(n, "args"), t.verb)
	t.actions = p.actions(get(n, "do"))
	t.answer = p.answer(get(n, "answer"))
	t.expect = p.expectations(get(n, "expect"), t.verb)
	if t.expect.snapshot != nil {
		t.snapshotName = unique(t.name, " #", p.snapshotNames)
	}
	if allow := get(n, "allow"); len(items(allow)) > 0 {
		t.allow = p.texts(allow, "allow")
	}
	t.runs = p.number(get(n, "runs"), "runs", 1)
	t.pass = p.number(get(n, "pass"), "pass", t.runs)
	if t.runs > maxRuns {
		p.fail(mistake(get(n, "runs").Line, "runs must be at most %d", maxRuns))
	} else if t.pass > t.runs {
		p.fail(mistake(get(n, "pass").Line, "pass is %d, but there are only %d runs", t.pass, t.runs))
	}
	for key, value := range fields(n) {
		if key.Value != "name" {
			t.uses = append(t.uses, p.references(value)...)
		}
	}
	t.save = p.settings(get(n, "save"), "save")
	for key, value := range fields(t.save) {
		if !isName(key.Value) {
			p.fail(mistake(key.Line, "%q cannot name a variable", key.Value).WithHint("use letters, digits, _ and -"))
		}
		p.jq(value)
		p.saved[key.Value] = t
	}
	return t
}

func (p *parser) verb(n *yaml.Node) session.Verb {
	given := slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return get(n, verb) == nil })
	if len(given) == 1 {
		return session.Verb(given[0])
	}
	if len(given) > 1 {
		p.fail(mistake(get(n, given[1]).Line, "this test has both %s and %s", given[0], given[1]).
			WithHint(`start each test with "- "`))
	}
	p.keys(n, "a test", slices.Concat(verbs, commonStepKeys, stepKeys[session.VerbCall], stepKeys[verbAsk],
		[]string{"do"}))
	p.fail(mistake(n.Line, "this test does nothing").WithHint("give it one of %s", strings.Join(verbs, ", ")))
	return ""
}

// keysFor is keys for a map whose keys depend on the kind of step.
func (p *parser) keysFor(verb session.Verb, n *yaml.Node, what string, common []string, own keysByVerb) {
	known := slices.Concat(common, own[verb])
	for key := range fields(n) {
		if slices.Contains(known, key.Value) {
			continue
		}
		takesIt := func(other string) bool { return slices.Contains(own[session.Verb(other)], key.Value) }
		if slices.ContainsFunc(verbs, takesIt) {
			p.fail(mistake(key.Line, "%s does not apply to %s", key.Value, verb))
		} else if slices.Contains(commonExpectKeys, key.Value) || slices.Contains(expectKeys[verb], key.Value) {
			p.fail(mistake(key.Line, "unknown key %q in %s", key.Value, what).WithHint("indent it under expect:"))
		}
	}
	p.keys(n, what, known)
}

func (p *parser) arguments(n *yaml.Node, verb session.Verb) *yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.MappingNode && verb != session.VerbRaw && !isWholeVariable(n) {
		p.fail(mistake(n.Line, "args must be a map, as in {city: London}"))
	}
	return n
}

func (p *parser) answer(n *yaml.Node) *yaml.Node {
	if n != nil && !isMap(n) && n.Value != string(session.Decline) && n.Value != string(session.Cancel) {
		p.fail(mistake(n.Line, "answer must be a map of a form's fields, or decline, or cancel"))
	}
	return n
}

func (p *parser) expectations(n *yaml.Node, verb session.Verb) expectations {
	if n == nil {
		return expectations{}
	}
	if isNull(n) || isMap(n) && len(n.Content) == 0 {
		p.fail(mistake(n.Line, "expect is empty").
			WithHint("indent what is expected under it; or leave it out, and the step must merely succeed"))
	}
	p.keysFor(verb, n, "expect", commonExpectKeys, expectKeys)
	e := expectations{
		calls:      p.calls(get(n, "calls")),
		contains:   p.texts(get(n, "contains"), "contains"),
		matches:    p.texts(get(n, "matches"), "matches"),
		conditions: p.texts(get(n, "jq"), "jq"),
		equals:     get(n, "equals"),
		structured: get(n, "structured"),
		within:     get(n, "within"),
	}
	if snapshot := get(n, "snapshot"); isMap(snapshot) {
		p.keys(snapshot, "snapshot", []string{"ignore"})
		e.snapshot, e.ignore = snapshot, p.texts(get(snapshot, "ignore"), "ignore")
	} else if p.boolean(snapshot, "snapshot", false) {
		e.snapshot = snapshot
	}
	for _, path := range e.ignore {
		p.jq(&yaml.Node{Line: path.Line, Value: deletion(path.Value)})
	}
	for _, key := range []string{"equals", "structured"} {
		if value := get(n, key); value != nil && value.Kind == yaml.ScalarNode && !isString(value) {
			p.text(value, key)
		}
	}
	for _, pattern := range e.matches {
		if _, err := variables(nil).regexp(pattern.Value); err != nil {
			p.fail(mistake(pattern.Line, "%v", err).
				WithHint("matches takes a regular expression in RE2 syntax; for plain text use contains"))
		}
	}
	for _, condition := range e.conditions {
		p.jq(condition)
	}
	if failure := get(n, "error"); failure != nil {
		code, notCode := strconv.ParseInt(failure.Value, 10, 64)
		if notCode == nil || yamlScalar(failure.Value).Bool() {
			e.failure, e.code = failure, code
		} else if yamlScalar(failure.Value).Raw() != "false" {
			p.fail(mistake(failure.Line, "error must be true, false or a JSON-RPC code").
				WithHint("to check its text, write error: true beside contains:"))
		}
	}
	if e.within != nil {
		var err error
		e.limit, err = time.ParseDuration(strings.ReplaceAll(e.within.Value, " ", ""))
		if err != nil || e.limit <= 0 {
			p.fail(mistake(e.within.Line, "within must be a time with its unit, such as 500ms or 2s"))
		}
	}
	return e
}

func (p *parser) calls(n *yaml.Node) *yaml.Node {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		p.fail(mistake(n.Line, "calls must be a list, as in [{tool: get_time}]"))
	}
	for _, call := range n.Content {
		p.keys(call, "a call", []string{"tool", "args"})
		if p.text(get(call, "tool"), "tool") == "" {
			p.fail(mistake(call.Line, "this call names no tool"))
		}
		p.arguments(get(call, "args"), session.VerbCall)
	}
	return n
}
