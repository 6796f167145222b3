package search

import (
	"slices"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

func sampleIndex() *Index {
	var entries []Entry
	for tool := range rawjson.MustParse(`[
		{"name":"scroll_down","description":"Scroll the page."},
		{"name":"scroll_up","description":"Scroll the page."},
		{"name":"listHTTPServers","description":"Show what is running."},
		{"name":"remove_branch","description":"Removes a branch from a GitHub repository."},
		{"name":"create_branch","description":"Creates a branch."},
		{"name":"take_screenshot","description":"Capture the café's window."},
		{"name":"zh_1","description":"查询城市的天气预报"},
		{"name":"zh_2","description":"发送电子邮件"},
		{"name":"ja_1","description":"カレンダーに予定を追加します"},
		{"name":"ja_2","description":"ファイルを削除します"},
		{"name":"now","inputSchema":{"properties":{"timeZone":{"description":"Such as Lisbon."}}}},
		{"name":"echo_twice","description":"Echo, echo and echo."},
		{"name":"echo","description":"Send a message back unchanged, whatever its length and language."},
		{"name":"show_commit"}, {"name":"commit_log"},
		{"name":7,"description":{},"inputSchema":[]}
	]`).Items() {
		entries = append(entries, Entry{Tool: mcp.Tools.Item(tool)})
	}
	entries[4].Server = "forge"
	return NewIndex(entries)
}

func TestBestHit(t *testing.T) {
	index := sampleIndex()
	for query, want := range map[string]string{
		"scrolling up":      "scroll_up",
		"http server":       "listHTTPServers",
		"delete the branch": "remove_branch",
		"new branches":      "create_branch",
		"github":            "remove_branch",
		"repo":              "remove_branch",
		"commit history":    "commit_log",
		"forge":             "create_branch",
		"screnshot":         "take_screenshot",
		"windwo":            "take_screenshot",
		"CAFE":              "take_screenshot",
		"北京明天天气怎么样":         "zh_1",
		"邮件":                "zh_2",
		"予定を追加したい":          "ja_1",
		"ﾌｧｲﾙ":              "ja_2",
		"zone":              "now",
		"lisbon":            "now",
		"now":               "now",
		"Echo":              "echo",
		"how to fly up":     "",
	} {
		got := ""
		for _, hit := range index.Search(query, 1) {
			got += hit.Tool.ID
		}
		if got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{"", "_-_", "aB\xffC", "URLs日本ー語x", "\u0301\u0301 branch", "ก้้ 한"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, name, query string) {
		entries := sampleIndex().entries
		entries = append(entries, Entry{Server: name, Tool: mcp.Item{ID: name}})
		hits := NewIndex(entries).Search(query, 5)
		isWrong := func(hit Hit) bool { return !(hit.Score > 0 && hit.Score < 1e9) }
		if len(hits) > 5 || slices.ContainsFunc(hits, isWrong) {
			t.Fatalf("got %v", hits)
		}
		for i := 1; i < len(hits); i++ {
			if hits[i].Score > hits[i-1].Score {
				t.Fatalf("out of order: %v", hits)
			}
		}
	})
}
