package transport

import (
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/frame"
)

// A small socket buffer makes writes partial, so that lines take every path through a Stream.
func TestStreamKeepsLinesWholeAndInOrder(t *testing.T) {
	const senders, each = 4, 1000
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	_ = near.(*net.TCPConn).SetWriteBuffer(4 << 10)
	far, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer far.Close()

	stream := NewStream(near, nil)
	var sending sync.WaitGroup
	for sender := range int64(senders) {
		sending.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(sender)))
			for n := range int64(each) {
				padding := strings.Repeat("x", 1+random.IntN(4200))
				_ = stream.Send(t.Context(), jsonrpc.NewRequest(rawjson.Int(sender), padding, rawjson.Int(n)))
			}
		})
	}
	go func() {
		sending.Wait()
		stream.CloseWrite()
	}()
	var got [senders]int64
	for line := range frame.Lines(far, 1<<20) {
		messages, err := Decode(line)
		if err != nil {
			t.Fatalf("a line was cut: %v", err)
		}
		sender, n := messages[0].ID.Int(), messages[0].Params.Int()
		if n != got[sender] {
			t.Fatalf("line %d of sender %d came in place of %d", n, sender, got[sender])
		}
		got[sender]++
	}
	if got != [senders]int64{each, each, each, each} {
		t.Errorf("got %v lines, want %d from each", got, each)
	}
}
