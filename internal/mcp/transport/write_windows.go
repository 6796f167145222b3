package transport

import "io"

// writeNow writes nothing, since a pipe here cannot be tried without waiting.
func writeNow(io.Writer, []byte) int { return 0 }
