package servers

import (
	"strings"
	"testing"
)

func TestMemberNames(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for typed, want := range map[string]string{
		"demo|./tools/Notes.py|@kept":                         "demo Notes kept",
		"https://me:password@mcp.example.com:8443/mcp?key=k1": "mcp_example_com",
		"npx -y @scope/server-files@1.2 /tmp|uvx a__b":        "server-files a_b",
		"uv run --with fastmcp python ./x/main.py --port 1":   "main",
		"docker run -i -e TOKEN=mcp-secret org/mcp-git":       "mcp-git",
		"./a/s.py|./b/s.py|./s_2.py":                          "s s_3 s_2",
		"./сервер.py|./api.json":                              "server api",
	} {
		var members []*Server
		for word := range strings.SplitSeq(typed, "|") {
			members = append(members, &Server{Name: Name{Word: word}})
		}
		if got := strings.Join(MemberNames(members), " "); got != want {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
}
