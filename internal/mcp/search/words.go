package search

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// eachWord yields the words of a text, as they are spelt. A name such as getUser_id gives its parts and then
// itself. Where a script has no spaces, each pair of characters counts as a word.
func eachWord(text string, yield func(string)) {
	for name := range strings.FieldsFuncSeq(norm.NFKC.String(text), isSeparator) {
		start, last := 0, rune(0)
		for at, r := range name {
			if at > 0 && isBoundary(last, r, name[at+utf8.RuneLen(r):]) {
				yieldPart(name[start:at], yield)
				start = at
			}
			last = r
		}
		yieldPart(name[start:], yield)
		if start > 0 && !strings.ContainsFunc(name, isUnspaced) {
			yield(name)
		}
	}
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !isJoiner(r) && (r < utf8.RuneSelf || !unicode.IsMark(r))
}

func isJoiner(r rune) bool { return r == '_' || r == '-' }

// isUnspaced reports whether a character is of a script whose words run together, or carry their particles.
func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf &&
		(r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// isBoundary reports whether a part of a name starts at r.
func isBoundary(last, r rune, rest string) bool {
	switch {
	case isJoiner(last), isJoiner(r), isUnspaced(last) != isUnspaced(r):
		return true
	case !unicode.IsUpper(r):
		return false
	}
	next, _ := utf8.DecodeRuneInString(rest)
	return !unicode.IsUpper(last) || unicode.IsLower(next) && rest != "s" // HTTPServer, but not URLs
}

func yieldPart(part string, yield func(string)) {
	if first, _ := utf8.DecodeRuneInString(part); !isUnspaced(first) {
		if !isJoiner(first) {
			yield(part)
		}
		return
	}
	characters := []rune(part)
	for i, r := range characters {
		if len(characters) == 1 || unicode.Is(unicode.Han, r) { // one of these has a meaning of its own
			yield(string(r))
		}
		if i > 0 {
			yield(string(characters[i-1 : i+1]))
		}
	}
}

// termOf returns what all forms of a word have in common: its stem, without case, accents and joiners.
func termOf(word string) (term string, isStopWord bool) {
	const longestStemmed = 40
	word = strings.Map(func(r rune) rune {
		if isAccent := r >= 0x300 && r <= 0x36f; isAccent || isJoiner(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word))
	isStopWord = english.IsStopWord(word)
	isForeign := func(r rune) bool { return r < 'a' || r > 'z' }
	if isStopWord || len(word) > longestStemmed || strings.ContainsFunc(word, isForeign) {
		return word, isStopWord
	}
	return english.Stem(word, true), false
}

// These have a line for each action, and each thing, that tools commonly have several words for.
const (
	actions = `create add new make insert generate
		delete remove erase drop destroy forget clear
		get fetch retrieve read show view display open load
		list show enumerate browse
		search find query lookup locate
		update edit modify change set alter patch
		write save store record
		run execute invoke launch start
		stop cancel abort kill terminate close
		send post publish submit
		move rename
		copy duplicate clone
		convert transform translate
		compare diff difference
		check verify validate
		calculate compute`
	things = `folder directory dir
		image picture photo
		link url
		issue bug ticket
		database db
		log history
		memory remember recall`
)

var (
	actionSynonyms = sync.OnceValue(func() map[string][]string { return synonymsIn(actions) })
	thingSynonyms  = sync.OnceValue(func() map[string][]string { return synonymsIn(things) })
)

// synonymsIn gives the terms that share a line with each.
func synonymsIn(lines string) map[string][]string {
	table := map[string][]string{}
	for line := range strings.Lines(lines) {
		terms := strings.Fields(line)
		for i, word := range terms {
			terms[i], _ = termOf(word)
		}
		for _, term := range terms {
			table[term] = append(table[term], terms...)
		}
	}
	return table
}
