package suite

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/session"
)

// tests writes the steps. What one answer said need not hold for the next, so
// each expects only success or failure, and offers the rest as a comment.
func (w *draftWriter) tests(steps []draftStep) *yaml.Node {
	// A credential may be recognised only after an earlier step has used it, so the first round is for finding them.
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for range 2 {
		list.Content = nil
		links := newLinks()
		for _, step := range steps {
			list.Content = append(list.Content, w.test(step, links))
		}
	}
	for i, step := range steps { // by now each test has its last key, which may be a save
		if keys := list.Content[i].Content; !step.failed && !step.offSchema && w.isHarmless(step) {
			want, _ := rawjson.Parse(step.text)
			if !want.IsObject() || escapeTemplate(step.text) != step.text {
				want = rawjson.String(escapeTemplate(step.text))
			}
			keys[len(keys)-2].FootComment = "expect: {equals: " + display.EscapeLine(want.OneLine()) + "}"
		}
	}
	return list
}

func (w *draftWriter) test(step draftStep, links *links) *yaml.Node {
	test := newMap()
	if step.offSchema {
		test.HeadComment = "This output breaks its outputSchema, which raw does not check. Make it a call once that is mended."
		name := rawjson.Field("name", rawjson.String(step.name))
		step.arguments = rawjson.Object(name, rawjson.Field("arguments", step.arguments))
		step.verb, step.name, step.unchecked = session.VerbRaw, mcp.MethodCallTool, false
	}
	subject := escapeTemplate(step.name)
	if ending := links.inURI(step); ending != nil {
		start := w.vault.template("uri", strings.TrimSuffix(step.name, ending.text))
		subject = beforeVariable(start) + reference(ending.variable)
	} else if step.verb == session.VerbRead {
		subject = w.vault.template("uri", step.name)
	}
	put(test, string(step.verb), textNode(subject))
	if step.arguments.Exists() && (step.arguments.Raw() != "{}" || step.verb == session.VerbRaw) {
		put(test, "args", w.value("", step.arguments, links))
	}
	if step.unchecked {
		put(test, "validate", plainNode("false"))
	}
	if step.answer.Exists() {
		put(test, "answer", w.value("", step.answer, links))
	}
	if step.reply != "" {
		put(test, "reply", textNode(w.vault.template("reply", step.reply)))
	}
	if !step.failed {
		links.offer(step, test)
		return test
	}
	failure := plainNode("true")
	if step.code != 0 {
		failure.Value = strconv.FormatInt(step.code, 10)
	}
	return put(test, "expect", put(&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, "error", failure))
}

// isHarmless reports whether a step's text is short, and cannot be a credential.
func (w *draftWriter) isHarmless(step draftStep) bool {
	const longestText, longestWord = 200, 19
	isLong := func(word string) bool { return len(word) > longestWord }
	return step.text != "" && fault.Excerpt(step.text, longestText) == step.text &&
		!strings.ContainsAny(step.text, "\ufeff\ufffe\uffff") &&
		!slices.ContainsFunc(strings.FieldsFunc(step.text, endsName), isLong) &&
		!secret.Mentions(step.name) && !w.vault.mayHold(step.text)
}

func (w *draftWriter) value(name string, v rawjson.Value, links *links) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch {
	case v.IsObject():
		n.Kind = yaml.MappingNode
		last := map[string]int{} // JSON lets a name repeat, and YAML does not
		for i, m := range v.Members() {
			last[m.Name] = i
		}
		for i, m := range v.Members() {
			if last[m.Name] == i {
				put(n, m.Name, w.value(m.Name, m.Value, links))
			}
		}
	case v.IsArray():
		n.Kind = yaml.SequenceNode
		for item := range v.Items() {
			n.Content = append(n.Content, w.value(name, item, links))
		}
	default:
		return w.scalar(name, v, links)
	}
	if len(v.Raw()) <= 80 {
		n.Style = yaml.FlowStyle
	}
	return n
}

func (w *draftWriter) scalar(name string, v rawjson.Value, links *links) *yaml.Node {
	if variable := links.variableFor(name, v); variable != "" {
		return textNode(reference(variable))
	}
	if !mayBeCredential(v) {
		return plainNode(v.Raw())
	}
	template := w.vault.template(name, v.Text())
	if !v.IsString() && !isWholeVariable(plainNode(template)) {
		return plainNode(v.Raw())
	}
	return textNode(template)
}

func mayBeCredential(scalar rawjson.Value) bool {
	const shortestPIN = 4
	return scalar.IsString() || scalar.Kind() == rawjson.KindNumber && len(scalar.Raw()) >= shortestPIN
}
