package transport

import (
	"fmt"
	"strings"
)

// batchCommandLine runs a .cmd launcher such as npx through Windows' cmd.exe, whose quoting differs from every
// other program's. Inside quotes it acts only on quotes, percent signs and line breaks.
func batchCommandLine(args []string) (string, error) {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", fmt.Errorf("argument %d has a line break, which a .cmd file cannot take; "+
				"run the program behind it instead", i)
		}
		quoted[i] = quoteForBatch(arg)
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(quoted, " ") + `"`, nil
}

func quoteForBatch(arg string) string {
	// Nothing escapes a percent sign. But one that is followed at once by another names no variable, and
	// stays; the second opens an empty slice of %cd%, which leaves nothing. Slices need /e:on.
	arg = strings.ReplaceAll(arg, "%", "%%cd:~,%")
	// A doubled quote keeps cmd.exe inside the quotes, and is one quote to the final program.
	parts := strings.Split(arg, `"`)
	for i, part := range parts {
		// To that program, backslashes before a quote are escapes unless they are doubled.
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return `"` + strings.Join(parts, `""`) + `"`
}
