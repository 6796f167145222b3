package hosts

import (
	"os"
	"path/filepath"
	"strings"

	"mcpry/internal/sys/lazy"
)

// Text is a string of an entry, apart from any host's notation for variables.
type Text []Part

// Part is plain text, or a reference to a value that is found at each run.
type Part struct {
	Kind    Kind    `json:"kind,omitzero"`
	Value   string  `json:"value"` // the text itself, or the name of a variable, file or input
	Default *string `json:"default,omitzero"`

	IfUnset  IfUnset `json:"-"`
	Question string  `json:"-"` // what to ask for an input
	Open     bool    `json:"-"` // the answer is no password
}

// IfUnset says what becomes of a reference to a variable that is not set, and has no default.
type IfUnset int

// What may become of it. Only a $NAME without braces can stay as it is written.
const (
	Fail        IfUnset = iota
	LeaveOut            // the variable or header that holds it is not passed
	StayAndWarn         // it looks like a variable
	Stay                // it may well be plain text, as in pa$word
)

// IsLikelyText reports whether a reference is more likely a piece of a value, and so perhaps of a password.
func (p Part) IsLikelyText() bool {
	_, isSet := os.LookupEnv(p.Value)
	return p.IfUnset == Stay && !isSet
}

// Kind says where a Part's value comes from.
type Kind string

// The kinds of Part.
const (
	Literal  Kind = ""
	Variable Kind = "variable"
	File     Kind = "file"
	Input    Kind = "input"
)

// Plain returns a text that has no references.
func Plain(text string) Text { return Text(nil).with(Part{Value: text}) }

// Reference returns the text that stands for a variable.
func Reference(name string) Text { return Text{{Kind: Variable, Value: name}} }

// ParseText reads a text in mcpry's own notation.
func ParseText(text string) Text { return reader{notation: ownNotation}.parse(text) }

// with adds a part. Plain parts are joined, so that equal texts have equal parts.
func (t Text) with(part Part) Text {
	switch last := len(t) - 1; {
	case part.Kind != Literal:
	case part.Value == "":
		return t
	case last >= 0 && t[last].Kind == Literal:
		t[last].Value += part.Value
		return t
	}
	return append(t, part)
}

// Literal returns the text, if it has no references.
func (t Text) Literal() (string, bool) {
	if len(t) == 0 {
		return "", true
	}
	return t[0].Value, len(t) == 1 && t[0].Kind == Literal
}

func (t Text) references() []Part {
	return those(t, func(part Part) bool { return part.Kind != Literal })
}

// Expand replaces each reference with its value.
func (t Text) Expand(value func(Part) string) string {
	var b strings.Builder
	for _, part := range t {
		if part.Kind == Literal {
			b.WriteString(part.Value)
		} else {
			b.WriteString(value(part))
		}
	}
	return b.String()
}

// notation is the set of ways in which a host lets a string refer to a value.
type notation int

const (
	shellBraces notation = 1 << iota // ${NAME}, ${NAME:-default}
	shellBare                        // $NAME
	envColon                         // ${env:NAME}
	fileColon                        // ${file:path}
	inputColon                       // ${input:id}
	folderNames                      // ${workspaceFolder}, ${userHome} and their like
	noDollar                         // {env:NAME}, {file:path}
	escapes                          // before a {, $$ is a plain $
	remoteOnly                       // the others hold only in the entry of a URL

	ownNotation = shellBraces | envColon | fileColon | inputColon | folderNames | escapes
)

func (n notation) has(way notation) bool { return n&way != 0 }

const variableName = `[A-Za-z_]\w*`

var (
	// A candidate is what some host would take for a reference.
	candidate        = lazy.Regexp(`\$\{[^{}]*\}|\{(?:env|file):[^{}]*\}|\$` + variableName)
	dollarsAndBraces = lazy.Regexp(`(\$+)(\{[^{}]*\})`)
	isName           = lazy.Regexp(`^` + variableName + `$`)
)

// reader reads the strings of one file.
type reader struct {
	host     *Host
	notation notation
	folder   string // the project's
	beside   string // the folder of the file
	home     string
	inputs   map[string]Part
	fixed    map[string]string // the variables whose values the host itself supplies
}

func (r reader) parse(text string) Text {
	if r.notation == 0 || !strings.ContainsAny(text, "${") {
		return Plain(text)
	}
	var t Text
	var plain strings.Builder
	done := 0
	for _, match := range candidate().FindAllStringIndex(text, -1) {
		before, word := text[done:match[0]], text[match[0]:match[1]]
		part := r.part(word)
		if value, isFixed := r.fixed[part.Value]; isFixed && part.Kind == Variable {
			part = Part{Value: value}
		}
		if part.IfUnset == StayAndWarn && !looksLikeVariable(text[:match[0]], part.Value) {
			part.IfUnset = Stay
		}
		if r.notation.has(escapes) && strings.HasPrefix(word, "${") {
			dollars := trailingDollars(before)
			before = before[:len(before)-(dollars+1)/2]
			if dollars%2 == 1 {
				part = Part{Value: word}
			}
		}
		plain.WriteString(before)
		done = match[1]
		if part.Kind == Literal {
			plain.WriteString(part.Value)
			continue
		}
		t = t.with(Part{Value: plain.String()}).with(part)
		plain.Reset()
	}
	return t.with(Part{Value: plain.String() + text[done:]})
}

// looksLikeVariable tells $TOKEN and --key=$KEY from pa$word.
func looksLikeVariable(before, name string) bool {
	startsWord := before == "" || strings.ContainsAny(before[len(before)-1:], " =:/")
	return startsWord && name == strings.ToUpper(name)
}

func trailingDollars(text string) int { return len(text) - len(strings.TrimRight(text, "$")) }

// part reads a candidate. What the host would leave alone stays as it is.
func (r reader) part(word string) Part {
	n, braced := r.notation, strings.HasPrefix(word, "${")
	inner := strings.Trim(strings.TrimPrefix(word, "$"), "{}")
	prefix, rest, _ := strings.Cut(inner, ":")
	name, fallback, hasFallback := strings.Cut(inner, ":-")
	place, isPlace := r.place(inner)
	switch {
	case word[0] == '$' && !braced:
		if n.has(shellBare) {
			return Part{Kind: Variable, Value: inner, IfUnset: StayAndWarn}
		}
	case prefix == "env" && rest != "" && (braced && n.has(envColon) || !braced && n.has(noDollar)):
		return Part{Kind: Variable, Value: rest}
	case prefix == "file" && rest != "" && (braced && n.has(fileColon) || !braced && n.has(noDollar)):
		if !braced && !filepath.IsAbs(rest) && rest[0] != '~' { // opencode starts from its config file
			rest = filepath.Join(r.beside, rest)
		}
		return Part{Kind: File, Value: rest}
	case !braced:
	case prefix == "input" && rest != "" && n.has(inputColon):
		input := r.inputs[rest]
		input.Kind, input.Value = Input, rest
		return input
	case n.has(folderNames) && isPlace:
		return Part{Value: place}
	case n.has(shellBraces) && isName().MatchString(name):
		if hasFallback {
			return Part{Kind: Variable, Value: name, Default: &fallback}
		}
		return Part{Kind: Variable, Value: name}
	}
	return Part{Value: word}
}

func (r reader) place(name string) (string, bool) {
	switch name {
	case "userHome":
		return r.home, true
	case "workspaceFolder", "workspaceRoot", "CLAUDE_PLUGIN_ROOT":
		return r.folder, true
	case "workspaceFolderBasename":
		return filepath.Base(r.folder), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	}
	return "", false
}

// readsBraced reports whether ${name} would be read as that variable.
func (n notation) readsBraced(name string) bool {
	part := reader{notation: n}.part("${" + name + "}")
	return part.Kind == Variable && part.Value == name && part.Default == nil
}

// spell writes a text as a host with this notation would. A reference for
// which it has no way comes out in mcpry's own.
func (n notation) spell(t Text) string {
	var b strings.Builder
	for i, part := range t {
		switch {
		case part.Kind == Literal && n.has(escapes):
			b.WriteString(dollarsAndBraces().ReplaceAllString(part.Value, "$1$1$2"))
			if i+1 < len(t) {
				b.WriteString(strings.Repeat("$", trailingDollars(part.Value)))
			}
		case part.Kind == Literal:
			b.WriteString(part.Value)
		case part.Kind == Variable && part.Default != nil:
			b.WriteString("${" + part.Value + ":-" + *part.Default + "}")
		case part.Kind == Variable && n.has(noDollar):
			b.WriteString("{env:" + part.Value + "}")
		case part.Kind == Variable && n.has(envColon) && !n.readsBraced(part.Value):
			b.WriteString("${env:" + part.Value + "}")
		case part.Kind == Variable:
			b.WriteString("${" + part.Value + "}")
		case part.Kind == File && n.has(noDollar):
			b.WriteString("{file:" + part.Value + "}")
		default:
			b.WriteString("${" + string(part.Kind) + ":" + part.Value + "}")
		}
	}
	return b.String()
}
