package transport

import (
	"fmt"
	"strings"
)

// batchCommandLine runs a .cmd launcher such as npx through Windows' cmd.exe,
// whose quoting differs from every other program's. Inside quotes it acts only
// on quotes, percent signs and line breaks, and those cannot be escaped safely.
func batchCommandLine(args []string) (string, error) {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if strings.ContainsAny(arg, "\"%\r\n") {
			return "", fmt.Errorf("argument %d has a quote, percent sign or line break, which a .cmd file cannot take safely; "+
				"run the program behind it instead", i)
		}
		// Backslashes before the closing quote would escape it for the final program.
		quoted[i] = `"` + arg + arg[len(strings.TrimRight(arg, `\`)):] + `"`
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(quoted, " ") + `"`, nil
}
