package term

import "context"

// TakeKeyboard waits until nobody else reads the terminal, and keeps others
// from it until release is called.
func (c *Console) TakeKeyboard(ctx context.Context) (release func(), err error) {
	c.countWaiting(+1)
	defer c.countWaiting(-1)
	select {
	case c.keyboard <- struct{}{}:
		return func() { <-c.keyboard }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Console) countWaiting(change int32) {
	c.waiting.Add(change)
	select {
	case c.wanted <- struct{}{}:
	default:
	}
}

// KeyboardWanted tells the holder of the keyboard whether someone waits for
// it, and when to ask again.
func (c *Console) KeyboardWanted() (wanted bool, changed <-chan struct{}) {
	return c.waiting.Load() > 0, c.wanted
}
