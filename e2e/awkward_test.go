package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"mcpry/internal/testkit"

	"github.com/tidwall/gjson"
)

// awkwardProgram is a stdio server with the faults that its arguments name. It
// writes its wire text by hand and reads with another JSON library, so that no
// test depends on our types agreeing with themselves. It appends what it
// receives to received.jsonl, and its process id to pids.
var awkwardProgram = program("awkward-mcp", func() { (&awkward{quirks: os.Args[1:], out: os.Stdout}).serveStdio() })

func awkwardWith(quirks ...string) string {
	return strings.Join(append([]string{awkwardProgram}, quirks...), " ")
}

type awkward struct {
	quirks []string
	mu     sync.Mutex
	out    io.Writer
	count  int
	asked  map[string]string // a question's id to that of the call that waits for it
	token  string            // the progress token of the newest task
}

func (a *awkward) has(quirk string) bool { return slices.Contains(a.quirks, quirk) }

func (a *awkward) say(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	fmt.Fprintf(a.out, format+"\n", args...)
}

func appendLine(path, line string) {
	if file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, line)
		_ = file.Close()
	}
}

func (a *awkward) serveStdio() {
	if a.has("stubborn") {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	}
	appendLine("pids", strconv.Itoa(os.Getpid()))
	if !a.has("idle") {
		a.start()
		a.readRequests()
	}
	if a.has("stubborn") || a.has("deaf") {
		time.Sleep(time.Minute)
	}
}

func (a *awkward) readRequests() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<26)
	for first := true; lines.Scan(); first = false {
		if !a.has("unlogged") {
			appendLine("received.jsonl", lines.Text())
		}
		m := gjson.Parse(lines.Text())
		if first && a.has("initialize-or-die") && m.Get("method").Str != "initialize" {
			os.Exit(1)
		}
		a.handle(m)
	}
}

func (a *awkward) start() {
	if a.has("child") { // it holds our pipes, and ignores EOF and TERM
		child := exec.Command(os.Args[0], "idle", "stubborn")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		_ = child.Start()
		testkit.Eventually(func() bool {
			data, _ := os.ReadFile("pids")
			return strings.Contains(string(data), strconv.Itoa(child.Process.Pid))
		})
	}
	if a.has("chatty") {
		fmt.Fprint(os.Stderr, strings.Repeat(strings.Repeat("log ", 25)+"\n", 5000))
	}
	if a.has("die") {
		fmt.Fprintln(os.Stderr, "Traceback: no module named", os.Getenv("API_TOKEN"))
		os.Exit(7)
	}
	if a.has("banner") {
		a.say("\nListening on stdio!\n\n%s", `{"level":"error","method":"GET","error":"only a log line"}`)
	}
	if a.has("blabs") {
		a.say("using %s and %s", os.Getenv("API_TOKEN"), a.quirks[len(a.quirks)-1])
		fmt.Fprintln(os.Stderr, "started with", a.quirks)
	}
	if _, err := os.Stat("freeze"); err == nil {
		time.Sleep(time.Minute)
	}
	if a.has("slow") {
		time.Sleep(2300 * time.Millisecond)
	}
}

func (a *awkward) handle(m gjson.Result) {
	id, method := m.Get("id").Raw, m.Get("method").Str
	switch {
	case method == "" && a.asked[id] != "":
		a.text(a.asked[id], m.Get("result").Raw+m.Get("error").Raw)
	case id == "" && a.has("answers-notifications"):
		a.fail("null", -32601, "unknown notification")
	case id == "" || method == "":
	case method == "server/discover":
		a.discover(id)
	case method == "initialize" && a.has("stateless"):
		a.fail(id, -32601, "this server has no initialize")
	case method == "initialize":
		a.reply(id, `{"protocolVersion":"2025-11-25","serverInfo":{"name":"awkward","version":"1"},`+
			`"capabilities":`+a.capabilities()+`}`)
	case method == "tools/list":
		a.listTools(id, m.Get("params.cursor"))
	case method == "tools/call":
		a.call(id, m.Get("params"))
	case method == "resources/list" && !a.has("broken-resources"):
		a.reply(id, `{"resources":[{"uri":"mem://bytes","name":"bytes"}]}`)
	case method == "resources/read":
		a.reply(id, `{"contents":[{"uri":"mem://bytes","mimeType":"application/octet-stream","blob":"AP8K"}]}`)
	case method == "resources/list":
		a.fail(id, -32603, "the disk is gone")
	case method == "subscriptions/listen" && a.has("cancels"):
		a.say(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"_meta":`+
			`{"io.modelcontextprotocol/subscriptionId":%s},"notifications":{}}}`, id)
		a.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s,"reason":"bedtime"}}`, id)
	case strings.HasPrefix(method, "tasks/"):
		a.task(id, method, m.Get("params"))
	default:
		a.fail(id, -32601, "no such method")
	}
}

func (a *awkward) capabilities() string {
	return `{"tools":{},"resources":{},"tasks":{"requests":{"tools":{"call":{}}}}}`
}

func (a *awkward) discover(id string) {
	switch {
	case a.has("stateless"):
		a.reply(id, `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":`+a.capabilities()+`}`)
	case a.has("future"):
		a.say(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32022,"message":"no",`+
			`"data":{"supported":["2099-01-01"]}}}`, id)
	case a.has("null-id"):
		a.fail("null", -32600, "not initialized")
	case !a.has("ignores-probe"):
		a.fail(id, -32602, "not initialized")
	}
}

func (a *awkward) reply(id, result string) {
	if a.has("sloppy") { // no version, a quoted id, a null error, a batch and CRLF
		a.say(`[{"id":"%s","error":null,"result":%s}]`+"\r", id, result)
	} else {
		a.say(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
	}
}

func (a *awkward) fail(id string, code int, message string) {
	a.say(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, message)
}

func (a *awkward) text(id, text string) {
	a.reply(id, `{"content":[{"type":"text","text":`+string(gjson.AppendJSONString(nil, text))+`}]}`)
}

const awkwardTools = `{"name":"echo","description":"Repeat the arguments","inputSchema":{"type":"object","properties":{
	"thread_ts":{"type":"string"},"id":{"type":"integer"},"note":{"type":["string","null"]},"any":true,
	"region":{"type":"string","x-mcp-header":"Region"}}}},
{"name":"lookahead","inputSchema":{"type":"object","properties":{"s":{"type":"string","pattern":"^(?=a)"}}}},
{"name":"remote","inputSchema":{"type":"object","properties":{"s":{"$ref":"REMOTE"}}}},
{"name":"cycle","inputSchema":{"type":"object","properties":{"s":{"$ref":"#/$defs/a"}},
"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/a"}]}}}},
{"name":"job","execution":{"taskSupport":"required"}},
{"name":"evil","description":"a\u001b]0;title\u0007b\u009b2J"},
{"name":"argv"},{"name":"env"},{"name":"fail"},{"name":"crash"},
{"name":"hang"},{"name":"late"},{"name":"big"},{"name":"mixed"},{"name":"progress"},{"name":"count"},
{"name":"ask"},{"name":"nag"},{"name":"deep"},{"name":"endless"},{"name":"flood"},{"name":"print"}`

func (a *awkward) listTools(id string, cursor gjson.Result) {
	switch {
	case a.has("pages") && !cursor.Exists():
		a.reply(id, `{"tools":[{"name":"one"}],"nextCursor":""}`)
	case a.has("pages") && cursor.Str == "":
		a.reply(id, `{"tools":[{"name":"two"}],"nextCursor":"last"}`)
	case a.has("pages"):
		a.reply(id, `{"tools":[{"name":"three"}],"nextCursor":null}`)
	case os.Getenv("AWKWARD_TOOLS") != "":
		a.reply(id, `{"tools":[`+os.Getenv("AWKWARD_TOOLS")+`]}`)
	case a.has("looping"):
		a.reply(id, `{"tools":[{"name":"one"},{"name":"two"}],"nextCursor":"again"}`)
	case a.has("endless-pages"):
		a.reply(id, fmt.Sprintf(`{"tools":[{"name":"t%s"}],"nextCursor":"%[1]s"}`, id))
	case a.has("empty-pages"):
		a.reply(id, fmt.Sprintf(`{"tools":[],"nextCursor":"%s"}`, id))
	case a.has("latin1"):
		a.reply(id, `{"tools":[{"name":"one","description":"caf`+"\xe9"+`"}]}`)
	case a.has("malformed"):
		a.reply(id, `{"tools":[42,{"description":"nameless"},{"name":"odd","inputSchema":"no","description":7},{"name":"echo","inputSchema":true}]}`)
	default:
		tools := strings.NewReplacer("\n", "", "REMOTE", os.Getenv("REMOTE_SCHEMA")).Replace(awkwardTools)
		a.reply(id, `{"tools":[`+tools+`]}`)
	}
}

func (a *awkward) call(id string, params gjson.Result) {
	arguments := params.Get("arguments")
	progress := func(n int) {
		a.say(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"message":%q}}`,
			params.Get("_meta.progressToken").Raw, n, arguments.Get("tag").Str)
	}
	switch params.Get("name").Str {
	case "argv":
		dir, _ := os.Getwd()
		a.text(id, strings.Join(append(os.Args[1:], dir), "|"))
	case "env":
		a.text(id, strings.Join(os.Environ(), "\n"))
	case "evil":
		a.text(id, "a\x1b[2Jb\rc")
	case "fail":
		a.reply(id, `{"content":[{"type":"text","text":"it went wrong"}],"isError":true}`)
	case "crash":
		fmt.Fprintln(os.Stderr, "panic: out of cheese")
		os.Exit(9)
	case "hang":
	case "late":
		time.AfterFunc(time.Second, func() { a.text(id, "too late") })
	case "big":
		a.text(id, strings.Repeat("0123456789abcde\n", int(arguments.Get("mib").Int())<<16))
	case "print":
		fmt.Print("no newline")
		a.text(id, "printed")
	case "quote":
		a.say(`{"jsonrpc":"2.0","id":%s,"result":{"content":[{"ty...`, id)
		a.text(id, "quoted")
	case "announce":
		a.say(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		a.text(id, "announced")
	case "nan":
		a.reply(id, `{"content":[],"structuredContent":{"token":"`+os.Getenv("API_TOKEN")+`","mean":NaN}}`)
	case "latin1":
		a.reply(id, `{"content":[{"type":"text","text":"caf`+"\xe9"+`"}]}`)
	case "half":
		a.reply(id, `{"content":[{"type":"text","text":"\ud83d\ude00\ud83d"}]}`)
	case "mixed":
		a.reply(id, `{"content":[{"type":"image","mimeType":"image/png","data":"AP8K"},`+
			`{"type":"resource","resource":{"uri":"mem://a","text":"embedded"}},{"type":"resource_link",`+
			`"uri":"mem://b","name":"b"},`+
			`{"type":"hologram","depth":3}],"structuredContent":{"z":9007199254740993,"a":1.50},"extra":true}`)
	case "progress":
		go func() {
			for n := range int(arguments.Get("steps").Int()) {
				progress(n)
				time.Sleep(50 * time.Millisecond)
			}
			a.text(id, "finished"+arguments.Get("tag").Str)
		}()
	case "flood":
		for n := range 100_000 {
			progress(n)
			a.say(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":%d}}`, n)
		}
		a.text(id, "dry land")
	case "blocks":
		block := `{"type":"text","text":"` + strings.Repeat("b", 60_000) + `"},`
		a.reply(id, `{"content":[`+strings.Repeat(block, 40)+`{"type":"text","text":"the last"}]}`)
	case "count":
		a.count++
		a.text(id, strconv.Itoa(a.count))
	case "ask":
		if a.asked == nil {
			a.asked = map[string]string{}
		}
		a.asked[`"q`+id+`"`] = id
		a.say(`{"jsonrpc":"2.0","id":"q%s","method":"elicitation/create","params":%s}`, id, awkwardForm)
	case "nag":
		a.reply(id, `{"resultType":"input_required","requestState":"s",`+
			`"inputRequests":{"q":{"method":"elicitation/create","params":`+awkwardForm+`}}}`)
	case "job":
		a.startTask(id, params)
	case "deep":
		a.reply(id, `{"structuredContent":`+strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)+`}`)
	case "endless":
		for chunk := strings.Repeat("x", 1<<16); ; {
			if _, err := io.WriteString(a.out, chunk); err != nil {
				return
			}
		}
	default:
		a.text(id, arguments.Raw)
	}
}

const awkwardForm = `{"message":"Who?\nSend this answer? [Y/n]",` +
	`"requestedSchema":{"type":"object","required":["name"],"properties":{` +
	`"name":{"type":"string"},"age":{"type":"integer","minimum":0,"default":30},"tea":{"type":"string","enum":["green","black"]}}}}`

func (a *awkward) startTask(id string, params gjson.Result) {
	task := `"taskId":"` + params.Get("arguments.kind").Str + `","status":"working"`
	switch {
	case a.has("stateless"):
		a.reply(id, `{"resultType":"task",`+task+`,"pollIntervalMs":10}`)
	case params.Get("task").Exists():
		a.token = params.Get("_meta.progressToken").Raw
		a.reply(id, `{"task":{`+task+`,"pollInterval":10}}`)
	default:
		a.fail(id, -32601, "this tool runs as a task only")
	}
}

// task plays a task whose id says how it goes: "ok", "asks", "fails", "reports" or "forever".
func (a *awkward) task(id, method string, params gjson.Result) {
	kind := params.Get("taskId").Str
	const done = `{"content":[{"type":"text","text":"job done"}]}`
	switch {
	case method == "tasks/update":
		a.count++
		a.reply(id, `{}`)
	case method == "tasks/result" && kind == "fails":
		a.fail(id, -32603, "job failed")
	case method == "tasks/result":
		a.reply(id, done)
	case kind == "reports":
		a.say(`{"jsonrpc":"2.0","method":"notifications/progress",`+
			`"params":{"progressToken":%s,"progress":1,"message":"halfway"}}`, a.token)
		a.say(`{"jsonrpc":"2.0","id":"q%s","method":"elicitation/create",`+
			`"params":{"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"reports"}},%s}`, id, awkwardForm[1:])
		fallthrough
	case kind == "forever":
		a.reply(id, `{"status":"working","pollInterval":10,"pollIntervalMs":10}`)
	case kind == "fails":
		a.reply(id, `{"status":"failed","error":{"code":-32603,"message":"job failed"}}`)
	case kind == "asks" && a.count == 0:
		a.reply(id, `{"status":"input_required","pollIntervalMs":10,`+
			`"inputRequests":{"q":{"method":"elicitation/create","params":`+awkwardForm+`}}}`)
	default:
		a.reply(id, `{"status":"completed","result":`+done+`}`)
	}
}
