package secret

import (
	"strings"

	"mcpry/internal/sys/lazy"
)

// These match the words of a name, in lower case and joined by spaces.
var (
	// credentialEnd needs no word break before it, as in PGPASSWORD.
	credentialEnd  = lazy.Regexp(`((access|api|private|secret) ?key|password|secret|token)\b`)
	credentialWord = lazy.Regexp(`\b(auth(orization)?|cookie|credentials?|jwt|key|pass(phrase|wd)?|` +
		`pat|pin|pwd?|signature)\b`)
	credentialPart = lazy.Regexp(`auth|cookie|credential|jwt|key|pass|secret|session|signature|token`)
	// aboutCredential is the end of a name that only seems to be a credential's, such as TOKEN_TTL.
	aboutCredential = lazy.Regexp(`\b(dir|enabled|endpoint|env|file|header|host|length|limit|method|mode|name|path|` +
		`provider|sock|timeout|ttl|type|ur[il]|(partition|project|sort|space) key)$`)
	settingEnd = lazy.Regexp(
		`(account|agent|app|author|branch|bucket|city|cluster|collection|context|database|dataset|db|` +
			`dir|env|environment|file|format|group|host|index|label|language|level|location|method|mode|model|name|` +
			`org|organization|owner|path|profile|project|provider|queue|region|repo|role|schema|scope|service|space|` +
			`table|tag|team|tenant|title|tool|toolset|topic|transport|type|user|version|zone)s?( id)?$`)
	wordBreak = lazy.Regexp(`([a-z])([A-Z])`)
)

// wordsOf reads both API_KEY and apiKey as "api key".
func wordsOf(name string) string {
	return strings.Join(pieces(strings.ToLower(wordBreak().ReplaceAllString(name, "$1 $2"))), " ")
}

// Mentions reports whether there is any hint of a credential in a name or a text. It errs towards yes, so it
// decides only what to leave out of one place, and never what to mask everywhere.
func Mentions(text string) bool {
	return credentialPart().MatchString(strings.ToLower(text)) || namesCredential(text)
}

// namesCredential goes by whole words, so GIT_AUTHOR_NAME and MAX_TOKENS are none.
func namesCredential(name string) bool {
	words := wordsOf(name)
	isNamed := credentialEnd().MatchString(words) || credentialWord().MatchString(words)
	return isNamed && name != "PWD" && !aboutCredential().MatchString(words)
}
