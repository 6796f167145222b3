package secret

import (
	"slices"
	"testing"
)

func TestStreamMasksASecretInPieces(t *testing.T) {
	Add("sk-streamed-1234s")
	const text = "a sk-streamed-1234s, not sk-stream"
	for size := 1; size <= len(text); size++ {
		var stream Stream
		shown := ""
		for piece := range slices.Chunk([]byte(text), size) {
			shown += stream.Add(string(piece))
		}
		shown += stream.Flush()
		if want := "a ***, not sk-stream"; shown != want {
			t.Errorf("in pieces of %d: got %q, want %q", size, shown, want)
		}
	}
}
