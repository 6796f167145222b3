package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/sys/savefile"
)

// The bounds of a draft. Its first steps are the ones kept, since later ones may build on them.
const (
	maxDraftSize  = 8 << 20
	maxKeptResult = 16 << 10
	stepWeight    = 256
)

// Draft gathers the steps of a session, to be saved as a test file. The zero
// value is ready, and its methods may be called from any goroutine.
type Draft struct {
	mu         sync.Mutex
	steps      []draftStep
	size       int
	unanswered int // steps that the server never answered
	overflow   int // steps past the bounds
}

// draftStep shares no memory with the messages that it came from.
type draftStep struct {
	verb      session.Verb
	name      string
	arguments rawjson.Value
	unchecked bool
	answer    rawjson.Value // the fields of forms, or the action that refused one
	reply     string
	failed    bool
	offSchema bool          // its output breaks the tool's outputSchema
	code      int64         // of a JSON-RPC error
	result    rawjson.Value // if it is small
	text      string        // if it is small
}

// Add notes a step that has run.
func (d *Draft) Add(step session.Step) {
	kept := draftStep{
		verb:      step.Verb,
		name:      strings.Clone(step.Name),
		arguments: step.Arguments.Compact(),
		unchecked: step.Unchecked,
		failed:    isFailure(step),
	}
	repeatable := kept.noteAnswers(step)
	if rpcErr := serverError(step.Err); rpcErr != nil {
		kept.code = rpcErr.Code
	} else if step.Err != nil {
		repeatable = false
	}
	if breach := breachOf(step); breach != nil {
		kept.offSchema = true
		repeatable = repeatable && breach.Flaw != session.Malformed
	}
	if len(step.Result.Raw()) <= maxKeptResult {
		kept.result = step.Result.Compact()
		kept.text = fault.Excerpt(strings.Clone(textOf(step)), maxKeptResult)
	}
	size := stepWeight + len(kept.name) + len(kept.arguments.Raw()) + len(kept.answer.Raw()) + len(kept.reply)

	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case !repeatable:
		d.unanswered++
	case d.overflow > 0 || d.size+size > maxDraftSize || nestsPast(kept.arguments, maxDepth-4):
		d.overflow++
	default:
		if resultSize := len(kept.result.Raw()) + len(kept.text); d.size+size+resultSize <= maxDraftSize/2 {
			size += resultSize
		} else {
			kept.result, kept.text = rawjson.Value{}, ""
		}
		d.steps = append(d.steps, kept)
		d.size += size
	}
}

// noteAnswers keeps what the server was told, and reports whether a file can tell it the same.
func (s *draftStep) noteAnswers(step session.Step) bool {
	for _, a := range step.Answers {
		action := session.Action(a.Result.Get("action").Text())
		switch {
		case !a.Result.Exists(), a.Params.Get("mode").Text() == "url" && action == session.Accept:
			return false
		case a.Method == mcp.MethodSample:
			s.reply = strings.Clone(describe(mcp.Contents(a.Result.Get("content"))))
		case action == session.Accept:
			s.answer = rawjson.Object(s.answer.Members()...)
			for _, m := range a.Result.Get("content").Members() {
				s.answer = s.answer.With(m.Name, m.Value)
			}
			s.answer = s.answer.Compact()
		case action != "" && !s.answer.Exists():
			s.answer = rawjson.String(string(action))
		}
	}
	return true
}

// nestsPast reports whether a value has more than so many levels.
func nestsPast(v rawjson.Value, levels int) bool {
	inner := itemsOf(v)
	for _, m := range v.Members() {
		inner = append(inner, m.Value)
	}
	return levels == 0 || slices.ContainsFunc(inner, func(item rawjson.Value) bool { return nestsPast(item, levels-1) })
}

// Save writes what YAML returns to a file, and returns the number of steps in it.
func (d *Draft) Save(path string, s *session.Session, force bool) (steps int, err error) {
	_ = os.MkdirAll(filepath.Dir(path), 0o777) // Check reports a folder that is still missing
	if err := savefile.Check(path, force); err != nil {
		return 0, err
	}
	text, steps, err := d.YAML(filepath.Dir(path), s)
	if err != nil {
		return 0, err
	}
	return steps, savefile.Write(path, text, 0o666, force)
}

// YAML returns the steps so far as a test file for the session's server, and their number. The file's paths start
// in folder. It warns of what it left out.
func (d *Draft) YAML(folder string, s *session.Session) (text []byte, steps int, err error) {
	d.mu.Lock()
	kept, unanswered, overflow := slices.Clone(d.steps), d.unanswered, d.overflow
	d.mu.Unlock()
	if len(kept) == 0 {
		return nil, 0, fault.Usage.Errorf("there is nothing to save yet").
			WithHint("first run a call, read, prompt or raw that the server answers")
	}
	w := &draftWriter{realPath(folder), newVault()}
	document := w.header(s)
	put(document, "tests", w.tests(kept))
	text, err = dump(document)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot write the steps as YAML: %w", err)
	}
	if unanswered > 0 {
		s.Tap.Warnf("left out %s that got no valid answer, or cannot run without a person",
			display.Count(unanswered, "step"))
	}
	if overflow > 0 {
		s.Tap.Warnf("left out the last %s: a saved file holds %s, nested at most %d deep",
			display.Count(overflow, "step"), display.Size(maxDraftSize), maxDepth)
	}
	if len(w.vault.names) > 0 {
		s.Tap.Warnf("the file holds no credentials; set %s before you run it", strings.Join(w.vault.names, ", "))
	}
	return text, len(kept), nil
}
