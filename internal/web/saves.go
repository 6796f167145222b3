package web

import (
	"context"
	"time"

	"mcpry/internal/watch"
)

// saved is what the last restart under --watch has changed.
type saved struct {
	watch.Outcome
	Time   time.Time
	Repeat string // what became of the last call
}

// watchSource restarts the server after each save.
func (w *workspace) watchSource(paths []string) error {
	saves, err := watch.Saves(w.page.life, w.session.Server, paths)
	if err != nil {
		return err
	}
	w.watcher = watch.New(w.session)
	go func() {
		for _, files := range saves {
			w.restart(files)
		}
	}()
	return nil
}

// compareWithLast connects, shows what these files have changed, and repeats the last call if that is safe.
func (w *workspace) compareWithLast(ctx context.Context, files []string) error {
	outcome := w.watcher.Restart(ctx, files)
	if outcome.Err != nil || files == nil {
		return outcome.Err
	}
	news := &saved{Outcome: outcome, Time: time.Now()}
	calls := w.history(func(r *run) bool { return r.Tab == tabTools })
	if len(calls) > 0 {
		last := calls[0]
		if err := outcome.CheckRepeatable(last.Step); err != nil {
			news.Repeat = last.Item + " is not called again: " + err.Error() + "."
		} else {
			news.Repeat = last.Item + " is called again."
			w.start(itemKey{last.Tab, last.Item}, last.Given, last.Step.Unchecked)
		}
	}
	w.update(func() { w.saved = news })
	return nil
}
