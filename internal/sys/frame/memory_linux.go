package frame

import "golang.org/x/sys/unix"

// allocate returns an empty buffer. A large one asks for huge pages: touching
// small ones for the first time costs more than reading and parsing what they hold.
func allocate(capacity int) []byte {
	const hugePage, page = 2 << 20, 4 << 10
	buffer := make([]byte, 0, capacity)
	if capacity >= hugePage {
		_ = unix.Madvise(buffer[:capacity/page*page], unix.MADV_HUGEPAGE) // only advice
	}
	return buffer
}
