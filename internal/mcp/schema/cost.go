package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A small schema or value can cost without bound, and the library sets no limit of its own.
const (
	maxValueBytes = 16 << 20
	maxNesting    = 200   // levels of a value, or of a schema
	maxDigits     = 1000  // of a number, and its exponent; numbers are held exactly
	maxSubschemas = 20000 // compiling takes their square
	maxExpansion  = 10000 // subschemas that references apply to one value

	baseSteps    = 1 << 20 // for a value of no size
	stepsPerByte = 8
	mostSteps    = 1 << 24
	maxHeld      = 1 << 18 // errors that the library may be holding, of some hundred bytes each

	maxMatchTime    = time.Second     // for one text
	maxPatternTime  = 5 * time.Second // for all the texts of one value
	maxBacktracking = 1 << 23         // slots in the stack of one match
)

// ErrTooCostly marks a schema or value that is past one of the limits of validation.
var ErrTooCostly = errors.New("past the limits of validation")

func limitError(format string, args ...any) error {
	return fmt.Errorf("%s, which is %w", fmt.Sprintf(format, args...), ErrTooCostly)
}

// meter is what one validation may yet cost.
type meter struct {
	steps       int
	held        int // subschemas applied, but for those within an item or a field that turned out to fit
	patternTime time.Duration
	err         error // once it is set, each subschema fails at once and the verdict means nothing
}

// newMeter allows work in proportion to a value. Each fault holds a copy of its path, so depth costs too.
func newMeter(bytes, depth int) meter {
	steps := min(baseSteps+stepsPerByte*bytes, mostSteps) / (1 + depth/32)
	return meter{steps: steps, patternTime: maxPatternTime}
}

func (m *meter) spend(steps int) error {
	m.steps -= steps
	if (m.steps < 0 || m.held > maxHeld) && m.err == nil {
		m.err = limitError("the work is out of all proportion to the value")
	}
	return m.err
}

// costOf returns the steps that a subschema takes whatever the value. Its branches count here too, since one
// that fails on its type never reaches the meter.
func costOf(s *jsonschema.Schema) int {
	cost := 1 + len(s.AllOf) + len(s.AnyOf) + len(s.OneOf) + len(s.Required) + len(s.Dependencies) +
		len(s.DependentSchemas) + len(s.DependentRequired)
	if s.Enum != nil {
		cost += len(s.Enum.Values) / 8
	}
	return cost
}

// sizeOf returns the steps that one look at a decoded value takes.
func sizeOf(value any) int {
	switch value := value.(type) {
	case map[string]any:
		return len(value)
	case []any:
		return len(value)
	case string:
		return len(value) / 64
	}
	return 0
}

// measure returns the depth of a decoded value, and fails if that or a number in it is past the limits.
func measure(value any, depth int) (deepest int, err error) {
	if depth > maxNesting {
		return depth, limitError("it nests more than %d levels deep", maxNesting)
	}
	deepest = depth
	visit := func(part any) {
		if err == nil {
			var reached int
			reached, err = measure(part, depth+1)
			deepest = max(deepest, reached)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			visit(member)
		}
	case []any:
		for _, item := range value {
			visit(item)
		}
	case json.Number:
		if isHuge(value.String()) {
			err = limitError("a number has more than %d digits", maxDigits)
		}
	}
	return deepest, err
}

func isHuge(number string) bool {
	exponent := 0
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(number[i+1:]) // out of range, it is the largest of its sign
	}
	return len(number) > maxDigits || exponent > maxDigits || exponent < -maxDigits
}

// endless is the expansion of references that loop.
const endless = maxExpansion + 1

// expansion returns the most subschemas that any part of s applies to one value, up to maxExpansion; or endless.
func (s Schema) expansion() int {
	if !strings.Contains(s.node.Raw(), `"$ref"`) {
		return 1
	}
	return expansions{}.widest(s)
}

// expansions remembers the count of each reference.
type expansions map[string]int

func (known expansions) widest(s Schema) int {
	widest := known.count(s)
	for child := range s.Children() {
		widest = max(widest, known.widest(child.Schema))
	}
	return widest
}

func (known expansions) count(s Schema) int {
	total := 1
	add := func(n int) { total = max(min(total+n, maxExpansion), total, n) }
	if ref := s.node.Get("$ref"); ref.IsString() {
		name := ref.Text()
		if known[name] == 0 {
			known[name] = endless // for whoever comes back to it meanwhile
			target, _ := s.Resolve(name)
			known[name] = known.count(target)
		}
		add(known[name])
	}
	for child := range s.Children() {
		if child.InPlace() {
			add(known.count(child.Schema))
		}
	}
	return total
}

// Multiplies reports whether a whole schema's references multiply past what validators follow, though none loops.
func (s Schema) Multiplies() bool { return s.expansion() == maxExpansion }

// Loops reports whether references lead from s back to s's own value without stepping into it, so that no
// validator could finish. done remembers the references of one document from call to call, so each loop shows once.
func (s Schema) Loops(done map[string]bool) bool {
	if ref := s.node.Get("$ref"); ref.IsString() {
		finished, seen := done[ref.Text()]
		if seen && !finished {
			return true
		}
		if !seen {
			done[ref.Text()] = false
			target, _ := s.Resolve(ref.Text())
			loops := target.Loops(done)
			done[ref.Text()] = true
			if loops {
				return true
			}
		}
	}
	for child := range s.Children() {
		if child.InPlace() && child.Loops(done) {
			return true
		}
	}
	return false
}
