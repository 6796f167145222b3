package recording

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// FuzzRecording checks that whatever a recording holds, it can be added to and the addition read.
func FuzzRecording(f *testing.F) {
	f.Add(`{"kind":"sent","message":{"jsonrpc":"2.0","id":1,"method":"a","params":[]}}` + "\n" +
		`{"kind":"received","message":{"id":null,"error":{"code":1}}}`)
	f.Add(`{"kind":"received","message":{"jsonrpc":"2.0","method":"notifications/progress"}}` + "\n\x00{")
	f.Fuzz(func(t *testing.T, body string) {
		path := filepath.Join(t.TempDir(), "r.jsonl")
		if err := os.WriteFile(path, []byte(header().Raw()+"\n"+body), 0o600); err != nil {
			t.Fatal(err)
		}
		recorder, err := Append(path)
		if err != nil {
			t.Fatal(err)
		}
		defer recorder.file.Close()
		tap, request := recorder.Connection(), jsonrpc.NewRequest(rawjson.Int(1), "added", rawjson.MustParse("{\n}"))
		tap.Message(wire.Sent, request)
		tap.Message(wire.Received, jsonrpc.NewResult(request.ID, rawjson.True))

		reader, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		x, err := buildIndex(reader)
		if _, end := reader.Next(); err != nil || end != io.EOF { //nolint:errorlint // it is returned bare
			t.Fatal(err, end)
		}
		answers := x.newest(keyOf(request), false)
		if reply, err := reader.message(answers[0].script[0]); err != nil || !reply.Result.Bool() {
			t.Fatal(reply, err)
		}
	})
}
