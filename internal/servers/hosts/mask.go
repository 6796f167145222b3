package hosts

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"mcpry/internal/secret"
)

var (
	standIn    = lazyPattern(`90817(\d+?)71809`)
	scriptFlag = lazyPattern(`(?i)^(-[a-z]?c|-e|--eval|/c|-command)$`)
	container  = lazyPattern(`(docker|podman)(\.exe)?$`) // whose -e sets a variable
	scriptWord = lazyPattern("(?i)(?:[\\w-]+: +(?:bearer +|basic +)?)?[^\\s;&|()<>`'\"]+")
	steering   = lazyPattern(`(?i)^(LD_|DYLD_|PYTHON|PERL|RUBY|GIT_|UV_|PIP_|npm_config_)|(PATH|OPTIONS|OPTS|FLAGS|_ENV|HOME|HOST|SHELL|DIR)$`)
)

// masked spells a reference without its default.
func (p Part) masked() string {
	if p.Default != nil {
		p.Default = new(secret.Masked)
	}
	return ownNotation.spell(Text{p})
}

// maskWords masks a command line or a URL. Meanwhile each reference is its
// default, which is what would run, or else digits, which fit anywhere in a URL.
func maskWords(texts []Text) []string {
	var references []Part
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = text.Expand(func(part Part) string {
			if part.Default != nil && !secret.IsName(part.Value) {
				return *part.Default
			}
			references = append(references, part)
			return fmt.Sprintf("90817%d71809", len(references)-1)
		})
	}
	masked := secret.MaskArgs(words)
	for i, word := range words {
		isScript := i == 0 || scriptFlag().MatchString(words[i-1]) && !container().MatchString(words[0])
		if isScript && !strings.HasPrefix(word, "http") || masked[i] == word {
			masked[i] = maskScript(word)
		}
		masked[i] = maskKeys(standIn().ReplaceAllStringFunc(masked[i], func(digits string) string {
			if n, err := strconv.Atoi(standIn().FindStringSubmatch(digits)[1]); err == nil && n < len(references) {
				return references[n].masked()
			}
			return digits
		}))
	}
	return masked
}

// maskScript masks word by word, or "KEY=1; anything" would hide all that it runs.
func maskScript(script string) string {
	masked := secret.MaskArgs(scriptWord().FindAllString(script, -1))
	return scriptWord().ReplaceAllStringFunc(script, func(string) (word string) {
		word, masked = masked[0], masked[1:]
		return word
	})
}

func maskKeys(word string) string {
	var pairs []string
	for _, key := range secret.Keys(word) {
		pairs = append(pairs, key, secret.Masked)
	}
	return strings.NewReplacer(pairs...).Replace(word)
}

// maskValue keeps only the references of a value, and the scheme before a token.
func maskValue(value Text) string {
	var b strings.Builder
	for _, part := range value {
		switch {
		case part.Kind != Literal:
			b.WriteString(part.masked())
		case part.Value == "Bearer ":
			b.WriteString(part.Value)
		default:
			b.WriteString(secret.Masked)
		}
	}
	return b.String()
}

// maskUnlessSteering is maskValue, but for a value that decides which code
// runs, such as that of NODE_OPTIONS, or where the server connects to.
func maskUnlessSteering(name string, value Text) string {
	shown := maskWords([]Text{value})[0]
	if u, err := url.Parse(shown); err == nil && u.Host != "" { // a webhook's secret is its path
		return u.Scheme + "://" + u.Host + "/" + secret.Masked
	}
	if steering().MatchString(name) && !secret.IsName(name) {
		return shown
	}
	return maskValue(value)
}
