// Package search finds tools by what they do.
//
// An Index ranks tools for a few words, by BM25 over their names, descriptions and parameters. Words are
// compared by their stems, and count for less where they match only in part, as a typing mistake or as a synonym.
//
// A Server wraps a server, and offers four tools in place of all of its own: one to search, one to describe, and
// two to call. It sits outside any filter, which therefore sees the name of the real tool.
package search

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
)

// Entry is a tool, and the name of its server where the tool's own name does not say it.
type Entry struct {
	Server string
	Tool   mcp.Item
}

// Hit is an entry that fits a query. Scores can be compared within one search only.
type Hit struct {
	Entry
	Score float64
}

// What a word counts for in each part of a tool, and in each way that it may match.
const (
	nameWeight        = 2.0
	descriptionWeight = 1.0
	parameterWeight   = 0.3

	synonymWeight  = 0.5
	partialWeight  = 0.6
	mistypedWeight = 0.5
	stopWordWeight = 0.1
	actionWeight   = 0.7 // what is acted on says more than get or find does
)

// The parameters of BM25.
const (
	saturation    = 2.0
	lengthPenalty = 0.5
)

// Index holds tools for searching. Any goroutine may use it.
type Index struct {
	entries       []Entry
	lengths       []float64 // of each entry, in weighted words
	averageLength float64
	uses          map[string][]use // by term
}

// use is an entry that has a term.
type use struct {
	entry int
	count float64 // weighted
}

// spelling is a word as some tool has it.
type spelling struct {
	uses       *[]use // of its term
	isStopWord bool
}

// NewIndex indexes tools. Reading their words takes most of a search, so each core reads a share.
func NewIndex(entries []Entry) *Index {
	x := &Index{entries: entries, lengths: make([]float64, len(entries)), uses: map[string][]use{}}
	shares := make([]map[string]*[]use, runtime.GOMAXPROCS(0))
	var reading sync.WaitGroup
	for i := range shares {
		reading.Go(func() { shares[i] = x.read(len(entries)*i/len(shares), len(entries)*(i+1)/len(shares)) })
	}
	reading.Wait()
	for _, share := range shares {
		for term, uses := range share {
			x.uses[term] = append(x.uses[term], *uses...)
		}
	}
	for _, length := range x.lengths {
		x.averageLength += length / float64(len(entries))
	}
	return x
}

// read notes the lengths of a range of entries, and returns their uses of each term.
func (x *Index) read(start, end int) map[string]*[]use {
	terms := map[string]*[]use{}
	spellings := map[string]spelling{} // stemming is slow, and most words come again
	lookUp := func(word string) spelling {
		s, isKnown := spellings[word]
		if !isKnown {
			term, isStopWord := termOf(word)
			terms[term] = cmp.Or(terms[term], new([]use))
			s = spelling{terms[term], isStopWord}
			spellings[word] = s
		}
		return s
	}
	for i := start; i < end; i++ {
		tool := x.entries[i].Tool
		add := func(text string, weight float64) {
			eachWord(text, func(word string) {
				if s := lookUp(word); !s.isStopWord || text == tool.ID { // there they tell scroll_up from scroll_down
					*s.uses = withUse(*s.uses, i, weight)
					x.lengths[i] += weight
				}
			})
		}
		add(tool.ID, nameWeight)
		add(x.entries[i].Server, descriptionWeight)
		add(tool.Title(), descriptionWeight)
		add(tool.Description(), descriptionWeight)
		for _, parameter := range tool.InputSchema().Get("properties").Members() {
			add(parameter.Name, parameterWeight)
			add(parameter.Value.Get("description").Text(), parameterWeight)
		}
	}
	return terms
}

func withUse(uses []use, entry int, weight float64) []use {
	if len(uses) == 0 || uses[len(uses)-1].entry != entry {
		return append(uses, use{entry, weight})
	}
	uses[len(uses)-1].count += weight
	return uses
}

// CheckQuery refuses a query that has no word, or is so long that it would be slow.
func CheckQuery(query string) error {
	const longest = 2000
	switch {
	case len(query) > longest:
		return fault.Usage.Errorf("the query is longer than %d bytes", longest).
			WithHint("say in a few words what the tool should do")
	case strings.Trim(strings.TrimFunc(query, isSeparator), "_-") == "":
		return fault.Usage.Errorf("the query has no words").WithHint("say in a few words what the tool should do")
	}
	return nil
}

// Search returns up to limit entries that fit a query, best first. Those that fit equally keep their order.
func (x *Index) Search(query string, limit int) []Hit {
	terms, stopWords, counts := queryTerms(query)
	scores := make([]float64, len(x.entries))
	for _, stem := range terms {
		weight := 2 * counts[stem] / (counts[stem] + 1)
		if actionSynonyms()[stem] != nil {
			weight *= actionWeight
		}
		for i, score := range x.scores(stem, x.relatives(stem)) {
			scores[i] += weight * score
		}
	}
	for _, stem := range stopWords {
		for i, score := range x.scores(stem, map[string]float64{stem: stopWordWeight}) {
			if scores[i] > 0 || terms == nil { // beside other words, they only settle the order
				scores[i] += score
			}
		}
	}
	var hits []Hit
	best := slices.Max(append(scores, 0))
	for i, score := range scores {
		if strings.EqualFold(x.entries[i].Tool.ID, strings.TrimSpace(query)) {
			score += best
		}
		if score > 0 {
			hits = append(hits, Hit{x.entries[i], score})
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(len(hits), limit)]
}

// queryTerms returns each term of a query once, and how often it is there.
func queryTerms(query string) (terms, stopWords []string, counts map[string]float64) {
	counts = map[string]float64{}
	eachWord(query, func(word string) {
		stem, isStopWord := termOf(word)
		counts[stem]++
		switch {
		case stem == "", counts[stem] > 1:
		case isStopWord:
			stopWords = append(stopWords, stem)
		default:
			terms = append(terms, stem)
		}
	})
	return terms, stopWords, counts
}

// relatives returns the terms that may stand for one of a query, each with its weight.
func (x *Index) relatives(stem string) map[string]float64 {
	weights := map[string]float64{}
	mayBeMistyped := x.uses[stem] == nil && len(stem) >= 5 && !strings.ContainsFunc(stem, isUnspaced)
	for other := range x.uses {
		switch {
		case isPartOf(stem, other), isPartOf(other, stem):
			weights[other] = partialWeight
		case mayBeMistyped && isOneSlipFrom(stem, other):
			weights[other] = mistypedWeight
		}
	}
	for _, other := range slices.Concat(actionSynonyms()[stem], thingSynonyms()[stem]) {
		weights[other] = synonymWeight
	}
	weights[stem] = 1
	return weights
}

// isPartOf finds repo in repository, and shot in screenshot.
func isPartOf(part, whole string) bool {
	return len(part) >= 4 && (strings.HasPrefix(whole, part) || strings.HasSuffix(whole, part))
}

// isOneSlipFrom allows for one letter that is missing, added or wrong, and for two that have changed places.
func isOneSlipFrom(typed, meant string) bool {
	if len(typed) > len(meant)+1 || len(meant) > len(typed)+1 || typed[0] != meant[0] {
		return false
	}
	letters := func(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
	distance := levenshtein.ComputeDistance(typed, meant)
	return distance == 1 || distance == 2 && slices.Equal(letters(typed), letters(meant))
}

// scores returns what one term of a query adds to each entry's score: that of the best of its relatives there.
func (x *Index) scores(stem string, relatives map[string]float64) []float64 {
	scores := make([]float64, len(x.entries))
	total := float64(len(x.entries))
	for other, weight := range relatives {
		uses := x.uses[other]
		holders := float64(max(len(uses), len(x.uses[stem]))) // a rare relative must not beat the term itself
		rarity := math.Log(1 + (total-holders+0.5)/(holders+0.5))
		for _, u := range uses {
			length := 1 - lengthPenalty + lengthPenalty*x.lengths[u.entry]/x.averageLength
			score := weight * rarity * u.count * (saturation + 1) / (u.count + saturation*length)
			scores[u.entry] = max(scores[u.entry], score)
		}
	}
	return scores
}
