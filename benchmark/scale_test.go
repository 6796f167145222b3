//go:build benchmark && linux

package benchmark

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// job is a command on an input of any size, and a text that its output must have.
type job struct {
	name  string
	size  int
	build func(n int) (e entrant, expected string)
}

// BenchmarkScale times each job at its size and at ten times that.
func BenchmarkScale(b *testing.B) {
	u := testkit.NewUser(b)
	url := u.StartCommand(u.Command("instant-http")).URL()
	tools := func(n int) string { return fmt.Sprint(server, " ", n) }
	last := func(n int) string { return fmt.Sprint("tool_", n-1) }
	big := func(at, kind, expected string, flags ...string) func(int) (entrant, string) {
		return func(n int) (entrant, string) {
			return mcpry(
				"",
				append([]string{"call", at, "big", "kind=" + kind, fmt.Sprint("mib=", n)}, flags...)...), expected
		}
	}
	model := fakemodel.Start(b, fakemodel.Calling(fakemodel.Call{Name: "echo", Arguments: `{"message":"hi-there"}`})).
		Flags("chat")
	heading("job, and the unit of its size", "size", "ms", "ms at 10 times", "peak MB at 10 times")
	for _, j := range []job{
		{"`tools`, tools", 5000, func(n int) (entrant, string) { return mcpry("", "tools", tools(n)), last(n) }},
		{"`tools --json` on HTTP, tools", 5000, func(n int) (entrant, string) {
			return mcpry("", "tools", u.StartCommand(u.Command("instant-http", fmt.Sprint(n))).URL(), "--json"), last(n)
		}},
		{"`check`, tools", 5000, func(n int) (entrant, string) {
			return mcpry("", "check", tools(n), "--json"), "tokens"
		}},
		{"`audit`, tools", 5000, func(n int) (entrant, string) {
			return mcpry("", "audit", tools(n), "--json"), fmt.Sprint(`"tools":`, n)
		}},
		{"`diff`, changed tools", 5000, func(n int) (entrant, string) {
			return entrant{args: []string{"mcpry", "diff", tools(n), tools(n) + " renamed"}, exit: 1}, last(n)
		}},
		{"`test`, steps", 1000, func(n int) (entrant, string) {
			return mcpry("", "test", testFile(u, n)), fmt.Sprint(n, " passed")
		}},
		{"REPL script, calls", 1000, func(n int) (entrant, string) {
			script := u.Write(fmt.Sprint("script", n), strings.Repeat("echo message=hi-there\n", n))
			return mcpry("", tools(3)).fed(script), strings.Repeat("hi-there\n", n)
		}},
		{"text of escapes and non-ASCII, MiB", 4, big(tools(3), "escapes", "naïve 日本語")},
		{"the same on HTTP, MiB", 4, big(url, "escapes", "naïve 日本語")},
		{"an image with `-o`, MiB of base64", 3, big(tools(3), "image", "PNG", "-o", "-")},
		{"nested structured content, MiB", 3, big(tools(3), "records", "null]}")},
		{"with a `--jq` that picks one field, MiB", 3,
			big(tools(3), "records", "123456", "--jq", ".structuredContent.rows[0].id")},
		{"with a `--jq` that reads it all, MiB", 3,
			big(tools(3), "records", "123456", "--jq", "[.structuredContent.rows[].id] | max")},
		{"progress notifications", 10_000, func(n int) (entrant, string) {
			return mcpry("", "call", tools(3), "notify", fmt.Sprint("count=", n)), "notified"
		}},
		{"`log`, MB of recording", 100, func(n int) (entrant, string) {
			return mcpry("", "log", recording(b, u, n)), "<- tools/call"
		}},
		{"replay, MB of recording", 100, func(n int) (entrant, string) {
			return mcpry("", "call", recording(b, u, n), "echo", "message=7"), "padding"
		}},
		{"a saved name, MB of host config", 2, func(n int) (entrant, string) {
			return mcpry("", "call", "s", "echo", "message=hi-there", "--config", hostConfig(u, n)), "hi-there"
		}},
		{"`chat`, turns with a call", 20, func(n int) (entrant, string) {
			script := u.Write(fmt.Sprint("chat", n), strings.Repeat("Go.\n", n))
			return mcpry("", append([]string{"chat", tools(3), "--yes"}, model...)...).fed(script), "hi-there"
		}},
	} {
		var entrants []entrant
		for _, n := range []int{j.size, 10 * j.size} {
			e, expected := j.build(n)
			e.says = expected
			entrants = append(entrants, e)
		}
		outcomes := race(b, u, 5, has(), entrants...)
		small, large := outcomes[0].milliseconds(), outcomes[1].milliseconds()
		row("%s | %s | %s | %s | %.0f", j.name, humanize.Comma(int64(j.size)), figure(small), figure(large),
			outcomes[1].memoryMB)
	}
}

func testFile(u *testkit.User, steps int) string {
	var file strings.Builder
	file.WriteString("server: " + server + " 3\ntests:\n")
	for n := range steps {
		fmt.Fprintf(
			&file,
			"  - name: step %d\n    call: echo\n    args: {message: m%[1]d}\n    expect: {contains: m%[1]d}\n",
			n,
		)
	}
	return u.Write(fmt.Sprint(steps, ".yaml"), file.String())
}

func hostConfig(u *testkit.User, megabytes int) string {
	const entry = `{"display":"an earlier prompt, as a host keeps them","pastedContents":{},"at":1700000000},`
	return u.Write(
		fmt.Sprint("host", megabytes, ".json"),
		`{"history":[`+strings.Repeat(entry, megabytes*1e6/len(entry))+
			`{}],"mcpServers":{"s":{"command":"`+server+`"}}}`,
	)
}

// recording adds calls with replies of 1 kB to a real recording, up to a size.
func recording(b *testing.B, u *testkit.User, megabytes int) string {
	path := filepath.Join(u.Dir, fmt.Sprint(megabytes, ".jsonl"))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	u.Run("tools", server+" 3", "--record", path).Exit(0)
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	const line = `{"time":"2030-01-01T00:00:00Z","connection":"c","kind":%q,` +
		`"message":{"jsonrpc":"2.0","id":%d,%s}}` + "\n"
	out := bufio.NewWriter(file)
	reply := `"result":{"content":[{"type":"text","text":"` + strings.Repeat("padding ", 125) + `"}]}`
	for id, size := 0, 0; size < megabytes*1e6; id++ {
		request := fmt.Sprintf(`"method":"tools/call","params":{"name":"echo","arguments":{"message":"%d"}}`, id)
		n, _ := fmt.Fprintf(out, line+line, "sent", id, request, "received", id, reply)
		size += max(n, 1)
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return path
}

func BenchmarkAsk(b *testing.B) {
	u := testkit.NewUser(b)
	model := fakemodel.Start(b, fakemodel.Calling(fakemodel.Call{Name: "echo", Arguments: `{"message":"hi-there"}`}))
	entrants := []entrant{mcpry("`call`, with no model", "call", server+" 3", "echo", "message=hi-there")}
	for _, api := range []string{"chat", "responses", "anthropic"} {
		entrants = append(entrants,
			mcpry("`ask` on the "+api+" API", "ask", server+" 3", "Go.", "--yes").with(model.Flags(api)...))
	}
	standings("one call, with an instant model", race(b, u, 21, has("hi-there"), entrants...))
}
