package hosts

import (
	"net/url"
	"strings"

	"mcpry/internal/secret"
	"mcpry/internal/sys/lazy"
)

// masked spells a reference without its default.
func (p Part) masked() string {
	if p.IsLikelyText() {
		return secret.Masked
	}
	if p.Default != nil {
		p.Default = new(secret.Masked)
	}
	return ownNotation.spell(Text{p})
}

// outline spells a text for package secret to mask. A default is what would run, so it stands for its
// reference, unless the name says that it is a credential.
func outline(text Text) string {
	return text.Expand(func(part Part) string {
		if part.Default != nil && !secret.Mentions(part.Value) {
			return *part.Default
		}
		part.Default = nil
		return part.masked()
	})
}

func maskURL(address Text) string { return secret.MaskKeys(secret.MaskURL(outline(address))) }

// maskWords masks a command line.
func maskWords(texts []Text) []string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = outline(text)
	}
	return secret.MaskCommand(words)
}

// maskValue keeps only the references of a value, and the scheme before a token.
func maskValue(value Text) string {
	var b strings.Builder
	for _, part := range value {
		switch {
		case part.Kind != Literal && !part.IsLikelyText():
			b.WriteString(part.masked())
		case part.Value == "Bearer ":
			b.WriteString(part.Value)
		case !strings.HasSuffix(b.String(), secret.Masked):
			b.WriteString(secret.Masked)
		}
	}
	return b.String()
}

// choosesCode matches the variables that decide which code runs, such as NODE_OPTIONS.
var choosesCode = lazy.Regexp(
	`(?i)^(LD_|DYLD_|PYTHON|PERL|RUBY|GIT_|UV_|PIP_|npm_config_)|(PATH|OPTIONS|OPTS|FLAGS|_ENV|HOME|HOST|SHELL|DIR)$`)

// maskForApproval is maskValue, but it shows which code a value would run, and where it would connect to.
func maskForApproval(name string, value Text) string {
	shown := maskWords([]Text{value})[0]
	if u, err := url.Parse(shown); err == nil && u.Host != "" { // a webhook's secret is its path
		return u.Scheme + "://" + u.Host + "/" + secret.Masked
	}
	if choosesCode().MatchString(name) && !secret.Mentions(name) {
		return shown
	}
	return maskValue(value)
}
