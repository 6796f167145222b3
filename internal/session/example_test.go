package session_test

import (
	"context"
	"fmt"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// doubler is a server in this process, whose one tool doubles a number.
func doubler() *servers.Server {
	self := mcp.Server{Revision: mcp.Latest, Capabilities: rawjson.MustParse(`{"tools":{}}`)}
	answer := func(r *server.Request) {
		if r.Method == mcp.MethodListTools {
			r.Reply(rawjson.MustParse(`{"tools":[{"name":"double",
				"inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}},
				"outputSchema":{"type":"object","properties":{"twice":{"maximum":100}}}}]}`))
			return
		}
		twice := 2 * r.Params.Get("arguments", "n").Int()
		r.Reply(rawjson.MustParse(fmt.Sprintf(`{"content":[],"structuredContent":{"twice":%d}}`, twice)))
	}
	return &servers.Server{Dialer: server.Handler{Self: &self, Answer: answer}, Label: "doubler"}
}

// A front end needs no terminal and no flags: it gives JSON, and gets values and verdicts.
func Example() {
	ctx := context.Background()
	s := session.New(doubler(), session.Options{})
	defer s.Close()
	for _, arguments := range []string{`{"n":21}`, `{"n":"x"}`, `{"n":60}`} {
		request := session.Request{
			Verb: session.VerbCall, Name: "double", Arguments: session.JSON(rawjson.MustParse(arguments)),
		}
		step, err := s.Prepare(ctx, request)
		if err != nil {
			fmt.Println("refused:", err)
			continue
		}
		step = s.Run(ctx, step)
		fmt.Println(step.Result.Get("structuredContent").Raw(), step.Judge())
	}
	// Output:
	// {"twice":42} <nil>
	// refused: argument n: expected integer, got "x"
	// {"twice":120} the output of double breaks its outputSchema: twice: maximum: 120 is greater than 100
}
