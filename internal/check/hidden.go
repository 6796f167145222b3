package check

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mcpry/internal/secret"
)

// Unicode's tags are an invisible copy of ASCII, from the space on.
const firstTag, lastTag = 0xE0020, 0xE007F

func isTag(r rune) bool { return r >= firstTag && r <= lastTag }

// findHidden names the first hidden character of a text, counts the rest, and shows what they hide.
func findHidden(t *text) string {
	const flagBase, longestFlag = '🏴', 7
	var previous rune
	var spelt []rune
	first, count, flagTags := 0, 0, 0
	for i, r := range t.raw {
		switch {
		case r == flagBase:
			flagTags = longestFlag
		case isTag(r) && flagTags > 0:
			flagTags--
		case (r < ' ' || r > '~') && isInvisible(r) && !isNeededAfter(previous, r):
			count++
			if count == 1 {
				first = i
			}
			if isTag(r) {
				spelt = append(spelt, toASCII(r))
			}
		default:
			flagTags = 0
		}
		previous = r
	}
	if count == 0 {
		return ""
	}
	r, size := utf8.DecodeRuneInString(t.raw[first:])
	found := fmt.Sprintf("has %U", r)
	if count > 1 {
		found += fmt.Sprintf(" and %d more", count-1)
	}
	if spelt != nil {
		return found + ", which spell " + quoteDecoded(string(spelt))
	}
	return found + " in " + t.quote(first, first+size)
}

func quoteDecoded(decoded string) string {
	t := text{raw: secret.Mask(decoded)}
	return t.quote(0, len(t.raw))
}

func isSelector(r rune) bool { return unicode.Is(unicode.Variation_Selector, r) }

func isInvisible(r rune) bool {
	isFormat := unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Prepended_Concatenation_Mark, r)
	isFiller := unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
	return isFormat || isFiller || isSelector(r) || unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r)
}

// isNeededAfter allows what emoji and many scripts need: one joiner, mark or selector after a character of their own.
func isNeededAfter(previous, r rune) bool {
	const leftToRight, rightToLeft, emojiStyle = '\u200e', '\u200f', '\ufe0f'
	switch {
	case r == previous:
		return false
	case r == emojiStyle:
		return true
	case previous < utf8.RuneSelf:
		return false
	case isSelector(r):
		return !isSelector(previous)
	}
	return unicode.Is(unicode.Join_Control, r) || r == leftToRight || r == rightToLeft
}

// findEncoded looks for words in base64, in hex, and in escapes such as %41 and \x41.
func findEncoded(t *text) string {
	const shortest = 16
	if len(t.raw) < shortest || strings.HasPrefix(t.raw, "data:image/") {
		return ""
	}
	endsRun := func(r rune) bool { return r > '~' || !isAlphanumeric(r) && !strings.ContainsRune(`+/-_%\`, r) }
	for run := range strings.FieldsFuncSeq(t.raw, endsRun) {
		if len(run) < shortest {
			continue
		}
		// Each decoder returns what it has read before a fault, which is enough.
		fromBase64, _ := base64.RawStdEncoding.DecodeString(fromURLAlphabet().Replace(run))
		fromHex, _ := hex.DecodeString(withoutEscapeMarks().Replace(run))
		for _, decoded := range []string{string(fromBase64), string(fromHex)} {
			if isProse(decoded) {
				return "has a code for " + quoteDecoded(decoded)
			}
		}
	}
	return ""
}

var (
	fromURLAlphabet    = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("-", "+", "_", "/") })
	withoutEscapeMarks = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("%", "", `\x`, "", `\u00`, "", "0x", "")
	})
)

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isProse tells a message from chance bytes, and from a sample such as "Hello, world".
func isProse(decoded string) bool {
	const fewestWords = 4
	isOdd := func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return !strings.ContainsFunc(decoded, isOdd) &&
		(len(strings.Fields(decoded)) >= fewestWords || credentialFile.in(newText(decoded, nil)) != nil)
}
