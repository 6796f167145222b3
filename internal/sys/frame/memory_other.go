//go:build !linux

package frame

func allocate(capacity int) []byte { return make([]byte, 0, capacity) }
