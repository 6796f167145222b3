package web

import (
	"net/url"
	"strconv"
)

// address is all that says what the page shows, so that Back and reload keep it. It is a query and not a path,
// since a browser would tidy a name such as "..".
type address struct {
	Server  string
	Tab     string
	Item    string
	Filter  string // of the list
	Rows    int    // of the list, where more than a screenful is wanted
	Run     int
	Message int
	Find    string // in the traffic and the log
}

func readAddress(query url.Values) address {
	return address{
		Server: query.Get("server"), Tab: query.Get("tab"), Item: query.Get("item"),
		Filter: query.Get("filter"), Rows: number(query, "rows"),
		Run: number(query, "run"), Message: number(query, "message"), Find: query.Get("find"),
	}
}

// number reads a parameter that counts something. Anything else is 0.
func number(query url.Values, name string) int {
	n, _ := strconv.Atoi(query.Get(name))
	return max(n, 0)
}

// Query returns the address as parameters, without those that are empty.
func (a address) Query() url.Values {
	query := url.Values{}
	for name, text := range map[string]string{
		"server": a.Server, "tab": a.Tab, "item": a.Item, "filter": a.Filter, "find": a.Find,
	} {
		if text != "" {
			query.Set(name, text)
		}
	}
	for name, n := range map[string]int{"rows": a.Rows, "run": a.Run, "message": a.Message} {
		if n != 0 {
			query.Set(name, strconv.Itoa(n))
		}
	}
	return query
}

// String returns a link, relative to the page.
func (a address) String() string { return "./?" + a.Query().Encode() }

// OnTab returns the address of a tab, with nothing chosen in it.
func (a address) OnTab(tab string) address {
	return address{Server: a.Server, Tab: tab, Message: a.Message, Find: a.Find}
}

// OnItem returns the address of an item of the same tab, and perhaps of one of its runs.
func (a address) OnItem(item string, run int) address {
	a.Item, a.Run = item, run
	return a
}

// OnMessage returns the same address with another message open, or none for 0.
func (a address) OnMessage(message int) address {
	a.Message = message
	return a
}
