package search

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// changing is a server whose tool "report" can stop being read-only.
type changing struct {
	revision  mcp.Revision
	conn      *server.Conn
	isChanged atomic.Bool
	waiting   chan *server.Request
}

func (s *changing) Dial(_ context.Context, link transport.Link) (transport.Transport, error) {
	self := mcp.Server{Revision: s.revision, Capabilities: rawjson.MustParse(`{"tools":{}}`)}
	s.conn = server.Handler{Self: &self, Answer: s.answer}.Accept(link)
	return s.conn, nil
}

func (s *changing) answer(r *server.Request) {
	switch name := r.Params.Get("name").Text(); {
	case r.Method == mcp.MethodListTools:
		r.Reply(rawjson.MustParse(fmt.Sprintf(`{"tools":[{"name":"wait"},{"name":"refuse"},
			{"name":"report","annotations":{"readOnlyHint":%t}},
			{"name":"report_view","_meta":{"ui":{"visibility":["app"]}}}]}`, !s.isChanged.Load())))
	case name == "wait":
		s.waiting <- r
	case name == "refuse":
		r.Refuse(jsonrpc.CodeInvalidParams, "not on Sundays")
	default:
		r.Reply(textResult("ran " + name + r.Params.Get("arguments").Raw()))
	}
}

func inBothEras(t *testing.T, test func(*testing.T, *changing, *client.Client)) {
	for _, revision := range []mcp.Revision{mcp.Latest, mcp.LatestStateful} {
		t.Run(string(revision), func(t *testing.T) {
			inner := &changing{revision: revision, waiting: make(chan *server.Request, 1)}
			c, err := client.Connect(t.Context(), Server{Server: inner}, client.Options{Revision: revision})
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			test(t, inner, c)
		})
	}
}

func expect(t *testing.T, c *client.Client, tool, arguments, want string, wantError bool) string {
	t.Helper()
	result, err := c.CallTool(t.Context(), mcp.Item{ID: tool}, rawjson.MustParse(arguments))
	if err != nil {
		t.Fatal(err)
	}
	text := result.Content()[0].Describe()
	if !strings.Contains(text, want) || result.IsError() != wantError {
		t.Errorf("%s %s gives %s, want %q", tool, arguments, result.JSON.Raw(), want)
	}
	return text
}

func TestAToolThatStopsBeingReadOnlyIsRefused(t *testing.T) {
	inBothEras(t, func(t *testing.T, inner *changing, c *client.Client) {
		expect(t, c, CallReadOnlyTool, `{"name":"report"}`, "ran report{}", false)
		inner.isChanged.Store(true)
		if !inner.revision.Stateless() {
			inner.conn.Notify(jsonrpc.NewNotification(mcp.NotifyToolsChanged, rawjson.Value{}))
		}
		expect(t, c, CallReadOnlyTool, `{"name":"report"}`, "use call_tool", true)
		expect(t, c, FindTools, `{"query":"report"}`, `"readOnly":false`, false)
	})
}

func TestMistakesAreToolErrors(t *testing.T) {
	inBothEras(t, func(t *testing.T, _ *changing, c *client.Client) {
		expect(t, c, FindTools, `{}`, "missing required argument query", true)
		expect(t, c, FindTools, `{"query":"?"}`, "no words", true)
		expect(t, c, FindTools, `{"query":"`+strings.Repeat("a ", 2000)+`"}`, "longer than", true)
		expect(t, c, DescribeTool, `{"name":"reprot"}`, "did you mean report?", true)
		expect(t, c, CallTool, `{"name":"report","month":5}`, "month", true)
		expect(t, c, CallTool, `{"name":"report","arguments":"{oops"}`, "object", true)
		expect(t, c, CallTool, `{"name":"refuse"}`, "not on Sundays", true)
		expect(t, c, CallTool, `{"name":"report","arguments":"{\"n\":1.50}"}`, `ran report{"n":1.50}`, false)
	})
}

func TestAToolForAnAppAloneIsOutOfReach(t *testing.T) {
	inBothEras(t, func(t *testing.T, _ *changing, c *client.Client) {
		found := expect(t, c, FindTools, `{"query":"report view"}`, "report", false)
		if strings.Contains(found, "view") {
			t.Errorf("found %s", found)
		}
		expect(t, c, DescribeTool, `{"name":"report_view"}`, "no tool named", true)
		expect(t, c, CallTool, `{"name":"report_view"}`, "no tool named", true)
	})
}

func TestCancellingReachesTheRealTool(t *testing.T) {
	inBothEras(t, func(t *testing.T, inner *changing, c *client.Client) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, _ = c.CallTool(ctx, mcp.Item{ID: CallTool}, rawjson.MustParse(`{"name":"wait"}`)) }()
		request := <-inner.waiting
		cancel()
		<-request.Context().Done()
	})
}
