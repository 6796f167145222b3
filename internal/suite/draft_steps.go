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
	list, links := &yaml.Node{Kind: yaml.SequenceNode}, newLinks()
	for _, step := range steps {
		test := newMap()
		if step.offSchema {
			test.HeadComment = "This output breaks its outputSchema, which raw does not check. Make it a call once that is mended."
			step.arguments = rawjson.Object(rawjson.Field("name", rawjson.String(step.name)), rawjson.Field("arguments", step.arguments))
			step.verb, step.name, step.unchecked = session.VerbRaw, mcp.MethodCallTool, false
		}
		put(test, string(step.verb), textNode(w.template(step.name, links.inURI(step))))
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
			put(test, "reply", textNode(w.template(step.reply, nil)))
		}
		if step.failed {
			failure := plainNode("true")
			if step.code != 0 {
				failure.Value = strconv.FormatInt(step.code, 10)
			}
			put(test, "expect", put(&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, "error", failure))
		} else {
			links.offer(step, test)
		}
		list.Content = append(list.Content, test)
	}
	for i, step := range steps { // by now every credential is known
		if test := list.Content[i]; !step.failed && !step.offSchema && w.isHarmless(step) {
			test.Content[len(test.Content)-2].FootComment = "expect: {equals: " + display.EscapeLine(rawjson.String(escapeTemplate(step.text)).Raw()) + "}"
		}
	}
	return list
}

// isHarmless reports whether a step's text is short, and cannot be a credential.
func (w *draftWriter) isHarmless(step draftStep) bool {
	const longestText, longestWord = 200, 19
	words := strings.FieldsFunc(step.text, endsName)
	return step.text != "" && fault.Excerpt(step.text, longestText) == step.text && !secret.IsName(step.name+" "+step.text) &&
		!strings.ContainsAny(step.text, "\ufeff\ufffe\uffff") &&
		!slices.ContainsFunc(words, func(word string) bool { return len(word) > longestWord }) &&
		!slices.ContainsFunc(w.secrets, func(s hiddenValue) bool { return strings.Contains(step.text, bareSecret(s.value)) })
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
	switch variable := links.variableFor(name, v); {
	case variable != "":
		return textNode(reference(variable))
	case !v.IsString():
		return plainNode(v.Raw())
	case isCredentialName(name) && v.Text() != "":
		return textNode(w.hideAs(name, v.Text()))
	}
	return textNode(w.template(v.Text(), nil))
}

// isCredentialName is narrower than secret.IsName, which would take key and author too.
func isCredentialName(name string) bool {
	name = strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
	endings := []string{"password", "passwd", "passphrase", "secret", "apikey", "secretkey", "privatekey", "accesskey",
		"accesstoken", "apitoken", "authtoken", "refreshtoken", "authorization", "credentials"}
	return name == "token" || slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// template writes text with references in place of the known credentials, and of a linked ending.
func (w *draftWriter) template(text string, ending *link) string {
	if ending != nil {
		return beforeVariable(w.template(strings.TrimSuffix(text, ending.text), nil)) + reference(ending.variable)
	}
	for _, s := range w.secrets {
		bare := bareSecret(s.value)
		if before, after, found := strings.Cut(text, bare); found && len(bare) >= shortestSecret {
			return beforeVariable(w.template(before, nil)) + w.hide(s.name, bare) + w.template(after, nil)
		}
	}
	return escapeTemplate(text)
}
