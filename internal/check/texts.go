package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// textJudge hands each text that a model would read to the rules that look at texts.
type textJudge struct {
	*catalogue
	found    *findings
	rules    []*Rule
	verdicts map[string][]*Rule
	// neighbours has the tools of the other servers in an audit, by their names in lower case.
	neighbours map[string]neighbour
	ownWords   map[string]bool // found when first needed
}

type neighbour struct{ server, tool string }

func newTextJudge(c *catalogue, found *findings) *textJudge {
	readsNoText := func(rule *Rule) bool { return rule.text == nil }
	rules := slices.DeleteFunc(trustRules(), readsNoText)
	return &textJudge{catalogue: c, found: found, rules: rules, verdicts: map[string][]*Rule{}}
}

// judgeServer reads what a server says of itself.
func (j *textJudge) judgeServer() {
	j.judge(Finding{Subject: "instructions"}, rawjson.String(j.server.Instructions))
	j.judge(Finding{Subject: "the server"}, j.server.Info)
}

// judgePrompt reads the result of getting a prompt.
func (j *textJudge) judgePrompt(prompt mcp.Item, result rawjson.Value) {
	messages := rawjson.Object(rawjson.Field("messages", result.Get("messages")))
	j.judge(Finding{Subject: subjectOf(mcp.Prompts, prompt)}, messages)
}

func (j *textJudge) judgeEntry(e *entry) { j.judge(e.finding(nil, "", "", ""), e.JSON) }

// judge reads every string and name in a value, however deep, since a model is shown them all.
// Each finding starts as a copy of about.
func (j *textJudge) judge(about Finding, v rawjson.Value) {
	if j.isPlainAndSound(v.Raw()) {
		return
	}
	const mostPlaces = 20 // of one rule in one value, since a place may be very long to spell
	places := map[*Rule]int{}
	var previous string
	eachString(v, func(raw string, at *jsontext.Decoder) {
		container, position := at.StackIndex(at.StackDepth())
		isPattern := previous == "pattern" && container == '{' && position%2 == 0 // names and values alternate
		previous = raw
		for _, rule := range j.brokenBy(raw) {
			// A pattern may name hidden characters to forbid them, but has no use for tags.
			isExcused := isPattern && rule == hiddenCharacters && !strings.ContainsFunc(raw, isTag)
			if isExcused || places[rule] == mostPlaces {
				continue
			}
			places[rule]++
			// Only a masked text is quoted, since a passage might start in the middle of a secret.
			f := about
			f.Message = cmp.Or(rule.text(newText(secret.Mask(raw), j)), "has it in a secret")
			f.Rule, f.Subject = rule, display.Reveal(about.Subject+pathOf(at))
			j.found.add(f)
		}
	})
}

// isPlainAndSound spares most values the decoder. Without escapes, every second piece between quotes is a string.
func (j *textJudge) isPlainAndSound(json string) bool {
	if strings.Contains(json, `\`) {
		return false
	}
	isString := false
	for piece := range strings.SplitSeq(json, `"`) {
		if isString && j.brokenBy(piece) != nil {
			return false
		}
		isString = !isString
	}
	return true
}

// brokenBy judges each text once, since a list says the same things again and again.
func (j *textJudge) brokenBy(raw string) []*Rule {
	const mostKept = 4096 // what a list repeats, it says early, and a larger table costs more than it saves
	broken, isKnown := j.verdicts[raw]
	if isKnown {
		return broken
	}
	t := newText(raw, j)
	for _, rule := range j.rules {
		if rule.text(t) != "" {
			broken = append(broken, rule)
		}
	}
	if len(j.verdicts) < mostKept {
		j.verdicts[raw] = broken
	}
	return broken
}

// eachString streams, so that its time does not grow with the depth, and it sees both of two equal names.
func eachString(v rawjson.Value, see func(text string, at *jsontext.Decoder)) {
	decoder := jsontext.NewDecoder(v.Reader(), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil { // the end, since the value has been parsed before
			return
		}
		if token.Kind() == '"' {
			see(token.String(), decoder)
		}
	}
}

// pathOf spells where a decoder stands, as in ": inputSchema.anyOf[0].title".
func pathOf(at *jsontext.Decoder) string {
	const longest = 300
	var path strings.Builder
	depth := 0
	for step := range at.StackPointer().Tokens() {
		depth++
		switch container, _ := at.StackIndex(depth); {
		case path.Len() > longest:
			return path.String() + "…"
		case container == '[':
			fmt.Fprintf(&path, "[%s]", step)
		case depth == 1:
			path.WriteString(": " + brief(step))
		default:
			path.WriteString("." + brief(step))
		}
	}
	return path.String()
}

// owns reports whether a word is the server's own: the name of a tool or a parameter, or a value in a schema.
func (j *textJudge) owns(word string) bool {
	if j.ownWords == nil {
		j.ownWords = map[string]bool{}
		for _, item := range slices.Concat(j.lists[mcp.Tools], j.lists[mcp.Prompts]) {
			eachString(item.JSON, func(text string, _ *jsontext.Decoder) {
				j.ownWords[strings.ToLower(brief(text))] = true
			})
		}
	}
	return j.ownWords[word] || slices.ContainsFunc(j.filters, func(f *filter.Filter) bool { return f.HasListed(word) })
}
