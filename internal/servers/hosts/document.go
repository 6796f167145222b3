package hosts

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/pretty"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
	"mcpry/internal/sys/paths"
	"mcpry/internal/sys/textfile"
)

// document is a config file. TOML and YAML are read as the JSON that means the same.
type document struct {
	path string
	text string // for JSON, without its comments, but with every line in place
	root rawjson.Value
}

func isTOML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// readDocument returns what text there is, even with an error.
func readDocument(path string) (document, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return document{path: path}, err
	}
	return parseDocument(path, data)
}

func parseDocument(path string, data []byte) (doc document, err error) {
	doc.path = path
	switch {
	case isTOML(path):
		doc.text = string(data)
		doc.root, err = parseTOML(data)
	case paths.IsYAML(path):
		doc.text = string(data)
		doc.root, err = parseYAML(data)
	default:
		doc.text, doc.root, err = parseJSON(data)
	}
	if err != nil {
		return doc, fault.Usage.Errorf("cannot read %s: %w", Abbreviate(path), err)
	}
	return doc, nil
}

func parseJSON(data []byte) (text string, root rawjson.Value, err error) {
	// The largest files are plain JSON, which needs no copy.
	root, err = rawjson.ParseBytes(data)
	if err == nil && root.IsObject() && data[0] == '{' {
		return root.Raw(), root, nil
	}
	text = string(pretty.Spec(data))
	if strings.TrimSpace(text) == "" { // editors create their files empty
		return text, rawjson.EmptyObject, nil
	}
	root, err = rawjson.Parse(text)
	if syntax, ok := errors.AsType[*rawjson.SyntaxError](err); ok {
		err = syntaxFault(syntax.Line, syntax.Column, syntax.Reason)
	} else if !root.IsObject() {
		err = errors.New("it is not a JSON object")
	}
	return text, root, err
}

// mostSettings bounds a file of TOML, where the search for repeated keys is quadratic, and one of YAML, where
// aliases multiply.
const mostSettings = 10_000

var errTooManySettings = errors.New("it has more than " + strconv.Itoa(mostSettings) + " settings")

// deepestField is further down than any field that is read.
const deepestField = 8

func parseTOML(data []byte) (rawjson.Value, error) {
	if bytes.Count(data, []byte("="))+bytes.Count(data, []byte("[")) > mostSettings {
		return rawjson.Value{}, errTooManySettings
	}
	var table map[string]any
	err := toml.Unmarshal(data, &table)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		err = syntaxFault(line, column, strings.TrimPrefix(syntax.Error(), "toml: "))
	}
	if err != nil {
		return rawjson.Value{}, err
	}
	return fromTOML(table, 0), nil
}

func syntaxFault(line, column int, reason string) error {
	return fmt.Errorf("line %d, column %d: %s", line, column, reason)
}

// fromTOML turns numbers and dates into text, since JSON has no place for some.
func fromTOML(value any, depth int) rawjson.Value {
	if depth > deepestField {
		return rawjson.Null
	}
	switch value := value.(type) {
	case map[string]any:
		members := make([]rawjson.Member, 0, len(value))
		for name, child := range value {
			members = append(members, rawjson.Field(name, fromTOML(child, depth+1)))
		}
		return rawjson.Object(members...)
	case []any:
		items := make([]rawjson.Value, len(value))
		for i, child := range value {
			items[i] = fromTOML(child, depth+1)
		}
		return rawjson.Array(items...)
	}
	return rawjson.String(fmt.Sprint(value))
}

var tomlHeading = lazy.Regexp(`^\s*\[?\s*(?:\w+\s*\.\s*)?(?:"([^"]*)"|'([^']*)'|([\w-]+))\s*(?:[\].]|=\s*\{)`)

// lines returns the line on which each member of a section starts, where it can be found.
func (d document) lines(section rawjson.Value) map[string]int {
	switch {
	case isTOML(d.path):
		return d.linesOf(tomlHeading())
	case paths.IsYAML(d.path):
		return d.linesOf(yamlHeading())
	}
	lines := map[string]int{}
	before, _, _ := strings.Cut(d.text, section.Raw())
	line := 1 + strings.Count(before, "\n")
	rest := section.Raw()
	for _, member := range section.Members() {
		before, rest, _ = strings.Cut(rest, member.Value.Raw())
		lines[member.Name] = line + strings.Count(before, "\n")
		line = lines[member.Name] + strings.Count(member.Value.Raw(), "\n")
	}
	return lines
}

// linesOf returns the line of the first heading of each name.
func (d document) linesOf(heading *regexp.Regexp) map[string]int {
	lines := map[string]int{}
	for i, text := range strings.Split(d.text, "\n") {
		if match := heading.FindStringSubmatch(text); match != nil {
			name := strings.Join(match[1:], "")
			lines[name] = cmp.Or(lines[name], i+1)
		}
	}
	return lines
}

// seemsToDefine guesses whether a file that cannot be parsed holds a name.
func (d document) seemsToDefine(name string) bool {
	if !strings.Contains(d.text, name) {
		return false
	}
	if paths.IsYAML(d.path) {
		return d.linesOf(yamlHeading())[name] > 0
	}
	name = regexp.QuoteMeta(name)
	pattern := `["'\s]` + name + `["']?\s*[:=]\s*\{|\.\s*["']?` + name + `["']?\s*\]`
	found, _ := regexp.MatchString(pattern, d.text)
	return found
}
