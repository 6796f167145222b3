package term

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// inlineParser knows no blocks, which need the whole text, and no HTML, which is shown as it is.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewEmphasisParser(parser.WithParseDelimiterFunc(parseEmphasisMark)), 3)))
})

// parseEmphasisMark passes over the marks that CommonMark would take out of
// 2*3*4 and __init__.py. Models write bold as **, and seldom inside a word.
func parseEmphasisMark(
	block text.Reader, minimum int, processor parser.DelimiterProcessor, pc parser.Context,
) ast.Node {
	line, segment := block.PeekLine()
	mark := line[:1]
	before := block.Source()[:segment.Start]
	if mark[0] == '_' && (bytes.HasSuffix(before, mark) || bytes.HasPrefix(line[1:], mark)) {
		return nil
	}
	isOperand := func(c byte, bracket byte) bool { return util.IsAlphaNumeric(c) || c == bracket }
	before, after := bytes.TrimRight(before, string(mark)), bytes.TrimLeft(line, string(mark))
	if len(before) > 0 && len(after) > 0 && isOperand(before[len(before)-1], ')') && isOperand(after[0], '(') {
		return nil
	}
	return parser.ParseDelimiter(block, minimum, processor, pc)
}

// inlineSpans styles a piece of one line, and reports whether a mark in it may yet be closed.
func inlineSpans(text string, style Style) (_ []Span, unclosed bool) {
	const longest = 16 << 10 // the parser is slow on a very long run of marks
	if !strings.ContainsAny(text, "*_`[\\&") || len(text) > longest {
		return []Span{{style, text}}, false
	}
	core := strings.TrimSpace(text)
	before, after, _ := strings.Cut(text, core)
	w := inlineWalker{source: []byte(core), spans: []Span{{style, before}}}
	w.walk(inlineParser().Parse(w.source), style)
	return append(w.spans, Span{style, after}), w.unclosed
}

type inlineWalker struct {
	source   []byte
	spans    []Span
	unclosed bool
}

func (w *inlineWalker) walk(parent ast.Node, style Style) {
	for node := range parent.Children() {
		switch node := node.(type) {
		case *ast.Text:
			raw := node.Value.Str(w.source)
			w.unclosed = w.unclosed || strings.ContainsAny(raw, "*`[") || strings.Contains(" "+raw, " _")
			w.spans = append(w.spans, Span{style, node.Value.Value(w.source)})
		case *ast.CodeSpan:
			w.spans = append(w.spans, Span{style.and(Cyan), node.Value.Value(w.source)})
		case *ast.Strong:
			w.walk(node, style.and(Bold))
		case *ast.Emphasis:
			w.walk(node, style.and(Italic))
		case *ast.Link:
			w.link(node, node.Destination.Value(w.source), style)
		case *ast.Image:
			w.link(node, node.Destination.Value(w.source), style)
		default:
			w.walk(node, style)
		}
	}
}

// link always shows where it leads, which its text may belie.
func (w *inlineWalker) link(node ast.Node, destination string, style Style) {
	first := len(w.spans)
	w.walk(node, style.and(Underline))
	if len(w.spans) != first+1 || w.spans[first].Text != destination {
		w.spans = append(w.spans, Span{Dim, " (" + destination + ")"})
	}
}

func (s Style) and(other Style) Style {
	switch {
	case s == Plain:
		return other
	case strings.Contains(";"+string(s)+";", ";"+string(other)+";"):
		return s
	}
	return s + ";" + other
}
