package web

import (
	"bytes"
	"cmp"
	"html/template"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/sys/browser"
	"mcpry/internal/sys/filewatch"
	"mcpry/internal/web/form"
)

// rowsAtOnce is how many entries a list shows until more are asked for.
const rowsAtOnce = 100

// safe masks secrets, and shows the characters that hide or reorder text. Markup is html/template's business.
// It also cuts the text, since the page is rendered often, and no name or note of a server may make that slow.
func safe(text string) string { return display.Escape(shorten(text, keptLine)) }

// first cuts a list of any type that a server can make as long as it likes.
func first(list any) any {
	items := reflect.ValueOf(list)
	return items.Slice(0, min(items.Len(), rowsAtOnce)).Interface()
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"safe":      safe,
		"reveal":    func(text string) string { return display.Reveal(secret.Mask(text)) },
		"excerpt":   func(text string) string { return display.Escape(shorten(text, textAtOnce)) },
		"verb":      verbOf,
		"files":     filewatch.Names,
		"first":     first,
		"count":     display.Count,
		"size":      display.Size,
		"duration":  display.Duration,
		"clock":     func(t time.Time) string { return t.Format("15:04:05.000") },
		"lookalike": browser.IsLookalike,
	}).ParseFS(files, "templates/*.html"))
})

func render(w http.ResponseWriter, name string, data any) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, data); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(page.Bytes())
	return nil
}

func (p *Page) showPage(response http.ResponseWriter, request *http.Request) {
	at := readAddress(request.URL.Query())
	var w *workspace
	var err error
	if at.Server != "" || p.given != "" {
		w, err = p.workspace(at.Server)
	}
	if w != nil {
		err = render(response, "workspace.html", w.screen(at))
	} else {
		saved, listErr := p.saved()
		err = render(response, "servers.html", serversScreen{saved, problemOf(cmp.Or(err, listErr))})
	}
	if err != nil {
		http.Error(response, err.Error(), http.StatusInternalServerError)
	}
}

type serversScreen struct {
	Servers []servers.Listed
	Problem *problem
}

// screen is all that the page shows of a workspace at one address.
type screen struct {
	*catalog
	At         address
	Label      string
	HasOthers  bool // there is a list of servers to go back to
	Connecting bool
	Failure    *problem
	Saved      *saved

	Tabs        []string
	Counts      map[string]int // by tab
	Rows        []row
	Runs        []run // in the place of Rows, on the history's tab
	MoreRows    int
	ListFailure *problem

	Entry      *row   // the one that is open
	Definition string // a link
	Form       *form.Form
	Suggested  suggestions
	Result     *result
	View       string // the address of the result's view

	Question     *question
	QuestionForm *form.Form
	Login        *auth.Visit
	Dock         dock
}

// row is an entry, with what check knows of it.
type row struct {
	*entry
	review
}

// result is a run, with links to the parts that are sent only on request.
type result struct {
	run
	Arguments            *node
	Whole, Save, AsTests string
}

func (w *workspace) screen(at address) screen {
	at.Tab = cmp.Or(at.Tab, tabTools)
	s := screen{At: at, Label: w.name.Masked(), HasOthers: w.page.given == "", Dock: w.traffic.dock(at)}
	w.mu.Lock()
	s.catalog, s.Connecting, s.Failure = w.catalog, w.connecting, problemOf(w.failure)
	s.Saved = w.saved
	if w.suggested.item == (itemKey{at.Tab, at.Item}) {
		s.Suggested = w.suggested
	}
	s.Counts = map[string]int{tabHistory: len(w.runs.items)}
	w.mu.Unlock()

	s.Tabs = []string{tabTools, tabResources, tabPrompts, tabSkills, tabHistory}
	for tab, entries := range s.entries {
		s.Counts[tab] = len(entries)
	}
	s.fillList(w)
	s.fillEntry(w)
	s.fillResult(w)
	s.Question, s.Login = w.asker.pending()
	if q := s.Question; q != nil && q.draft != nil {
		s.QuestionForm = q.draft.Form(q.schema, "q"+strconv.Itoa(q.ID))
	}
	return s
}

func (s *screen) fillList(w *workspace) {
	if s.At.Tab == tabHistory {
		matches := matcher(s.At.Filter)
		s.Runs = w.history(func(r *run) bool { return matches(r.Item, r.State()) })
		return
	}
	s.ListFailure = problemOf(s.failures[s.At.Tab])
	matching := s.matching(s.At.Tab, s.At.Filter)
	shown := min(len(matching), max(s.At.Rows, rowsAtOnce))
	s.MoreRows = len(matching) - shown
	for _, e := range matching[:shown] {
		s.Rows = append(s.Rows, row{e, s.reviews[itemKey{s.At.Tab, e.ID}]})
	}
}

// Longer returns the address at which the list has more rows.
func (s screen) Longer() address {
	s.At.Rows = len(s.Rows) + 5*rowsAtOnce
	return s.At
}

func (s *screen) fillEntry(w *workspace) {
	key := itemKey{s.At.Tab, s.At.Item}
	at := place{address: address{Server: s.At.Server, Tab: key.tab, Item: key.id}, Of: ofDefinition}
	s.Definition = at.link("part")
	if e, isListed := s.find(key); isListed {
		s.Entry = &row{e, s.reviews[key]}
		s.Form = w.draft(key).Form(e.schema(), "f")
	}
}

// fillResult shows the run that the address names, or else the item's latest.
func (s *screen) fillResult(w *workspace) {
	runs := w.history(func(r *run) bool {
		return r.ID == s.At.Run || s.At.Run == 0 && r.Tab == s.At.Tab && r.Item == s.At.Item
	})
	if len(runs) == 0 {
		return
	}
	at := address{Server: s.At.Server, Run: runs[0].ID}
	whole := place{address: at, Of: ofResult}
	s.Result = &result{run: runs[0], Whole: whole.link("part"), Save: whole.link("bytes"), AsTests: whole.link("tests")}
	if view := w.view.Load(); view != nil && view.run == runs[0].ID {
		s.View = view.Path()
	}
	if s.At.Tab == tabHistory && runs[0].Given.Len() > 0 {
		s.Result.Arguments = newTree(runs[0].Given, place{address: at, Of: ofArguments})
	}
}
