package client

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// deafServer shakes hands, and then reads no answer to its own questions.
type deafServer struct {
	link   transport.Link
	unread atomic.Int32
}

func (s *deafServer) Dial(_ context.Context, link transport.Link) (transport.Transport, error) {
	s.link = link
	return s, nil
}

func (s *deafServer) Send(ctx context.Context, m *jsonrpc.Message) error {
	if m.IsRequest() {
		s.link.Deliver(jsonrpc.NewResult(m.ID, mcp.Server{}.DiscoverResult()), m.ID)
		return nil
	}
	s.unread.Add(1)
	<-ctx.Done()
	return ctx.Err()
}

func (*deafServer) Close() {}

func TestUnreadAnswersDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(deafServer)
		c, err := Connect(t.Context(), server, Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		for id := range int64(4 * maxOpenQuestions) {
			server.link.Deliver(jsonrpc.NewRequest(rawjson.Int(id), mcp.MethodPing, rawjson.Value{}), rawjson.Value{})
			synctest.Wait()
		}
		if held := server.unread.Load(); held != maxOpenQuestions {
			t.Errorf("%d answers are held, want %d", held, maxOpenQuestions)
		}
	})
}
