package web

// recent keeps the newest items within a count and a size, and always the very newest. They are numbered from 1.
type recent[T any] struct {
	maxCount, maxSize int

	items   []*T
	sizes   []int
	size    int
	dropped int
}

// total counts all that were ever added, so it is also the newest item's number.
func (r *recent[T]) total() int { return r.dropped + len(r.items) }

func (r *recent[T]) add(item *T, size int) (id int) {
	r.items = append(r.items, item)
	r.sizes = append(r.sizes, 0)
	r.grow(r.total(), size)
	return r.total()
}

// get returns nil for an item that has been dropped.
func (r *recent[T]) get(id int) *T {
	if id <= r.dropped || id > r.total() {
		return nil
	}
	return r.items[id-r.dropped-1]
}

// grow notes that an item holds more than it did.
func (r *recent[T]) grow(id, size int) {
	if r.get(id) == nil {
		return
	}
	r.sizes[id-r.dropped-1] += size
	r.size += size
	for len(r.items) > r.maxCount || r.size > r.maxSize && r.dropped+1 < id {
		r.size -= r.sizes[0]
		r.items[0] = nil
		r.items, r.sizes = r.items[1:], r.sizes[1:]
		r.dropped++
	}
}

// newest returns copies of at most limit items that are wanted, newest first.
func (r *recent[T]) newest(limit int, isWanted func(*T) bool) []T {
	var found []T
	for i := len(r.items) - 1; i >= 0 && len(found) < limit; i-- {
		if isWanted(r.items[i]) {
			found = append(found, *r.items[i])
		}
	}
	return found
}
