package textfile

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpry/internal/fault"
)

// envLine matches one statement: nothing, a comment, or a name and its value
// in double quotes, in single quotes or bare.
var envLine = sync.OnceValue(func() *regexp.Regexp {
	const value = `[ \t]*"((?:[^"\\]|\\(?s:.))*)"|[ \t]*'([^']*)'|((?:[^\s"'].*?|[ \t]+[^\s"'#].*?)?)`
	const name = `(?:export[ \t]+)?([\pL_][\pL\d_.-]*)`
	return regexp.MustCompile(`\A[ \t]*(?:#.*|` + name + `[ \t]*=(?:` + value + `)(?:[ \t]+(?:#.*)?)?)?(?:\n|\z)`)
})

// ReadEnv reads a file of NAME=value lines. A $ in a value is just a $: the
// libraries that fill in variables cut a password such as pa$SWORD short, and
// would let a repository's file send the user's variables where it likes.
func ReadEnv(path string) (map[string]string, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\"`, `"`, `\\`, `\`, `\$`, `$`)
	variables := map[string]string{}
	for line := 1; text != ""; {
		m := envLine().FindStringSubmatch(text)
		if m == nil { // the line is not quoted: it may hold a secret
			return nil, fault.Usage.Errorf(
				"cannot read %s: line %d is not NAME=value, or its quote is not closed", path, line)
		}
		name, value := m[1], unescape.Replace(m[2])+m[3]+strings.TrimLeft(m[4], " \t")
		if !utf8.ValidString(value) {
			return nil, fault.Usage.Errorf("cannot read %s: line %d is not UTF-8 text", path, line)
		}
		if name != "" {
			variables[name] = value
		}
		text, line = text[len(m[0]):], line+strings.Count(m[0], "\n")
	}
	return variables, nil
}
