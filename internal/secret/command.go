package secret

import (
	"slices"
	"strings"

	"mcpry/internal/sys/lazy"
)

// MaskArgs hides the credentials in a command line: in URLs, after a flag such
// as --api-key, and in words such as TOKEN=value and "Authorization: value".
func MaskArgs(args []string) []string {
	masked := slices.Clone(args)
	for i, arg := range args {
		afterSecretFlag := i > 0 && strings.HasPrefix(args[i-1], "-") && isSecretLabel(args[i-1])
		if afterSecretFlag && !strings.HasPrefix(arg, "-") {
			masked[i] = Masked
		} else {
			masked[i] = Mask(maskWord(arg))
		}
	}
	return masked
}

func maskWord(word string) string {
	cut := strings.IndexAny(word, "=:")
	switch {
	case cut < 0:
		return word
	case word[0] == '{' && Mentions(word): // settings as JSON
		return Masked
	case strings.HasPrefix(word[cut:], "://"):
		return MaskURL(word)
	case isSecretLabel(word[:cut]):
		return word[:cut+1] + Masked
	case word[cut] == '=' && (word[0] == '-' || strings.Contains(word, "://")): // DB=postgres://me:password@host
		return word[:cut+1] + maskWord(word[cut+1:])
	}
	for _, password := range passwords(word) {
		word = strings.NewReplacer("="+password, "="+Masked, password+"@", Masked+"@").Replace(word)
	}
	return word
}

func isSecretLabel(word string) bool { return Mentions(word) && !strings.ContainsAny(word, "=:/ ") }

var (
	scriptFlag = lazy.Regexp(`(?i)^(-[a-z]?c|-e|--eval|/c|-command)$`)
	// scriptWord matches a word of a script, or a whole header with its value.
	scriptWord = lazy.Regexp("(?i)(?:[\\w-]+: +(?:bearer +|basic +)?)?[^\\s;&|()<>`'\"]+")
)

// MaskCommand is MaskArgs for a command line that a person must judge. It also hides what only looks like a key,
// and it masks a script word by word, or "KEY=1; anything" would hide all that the script runs.
func MaskCommand(words []string) []string {
	masked := MaskArgs(words)
	for i, word := range words {
		isScript := i == 0 || scriptFlag().MatchString(words[i-1]) && !runsContainers(words[0])
		if isScript && !strings.HasPrefix(word, "http") || masked[i] == word {
			masked[i] = maskScript(word)
		}
		masked[i] = MaskKeys(masked[i])
	}
	return masked
}

// runsContainers recognises the programs whose -e sets a variable.
func runsContainers(program string) bool {
	program = strings.TrimSuffix(program, ".exe")
	return strings.HasSuffix(program, "docker") || strings.HasSuffix(program, "podman")
}

func maskScript(script string) string {
	masked := MaskArgs(scriptWord().FindAllString(script, -1))
	next := -1
	return scriptWord().ReplaceAllStringFunc(script, func(string) string {
		next++
		return masked[next]
	})
}

// MaskKeys hides the Keys of a word.
func MaskKeys(word string) string {
	for _, key := range Keys(word) {
		word = strings.ReplaceAll(word, key, Masked)
	}
	return word
}
