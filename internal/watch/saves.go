package watch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/servers"
	"mcpry/internal/sys/filewatch"
)

// Options are the flags --watch and --watch-path.
type Options struct {
	Source bool     // the server's own source is watched
	Paths  []string // files and folders that are watched as well
}

// On reports whether anything is to be watched.
func (o Options) On() bool { return o.Source || len(o.Paths) > 0 }

// Saves starts to watch a server's source and some more paths. The sequence yields the files of each save until ctx
// ends. Each comes with a context that the next save ends, since this one may leave a server that hangs.
func Saves(ctx context.Context, server *servers.Server, paths []string) (iter.Seq2[context.Context, []string], error) {
	trees, err := filewatch.Trees(paths)
	if err != nil {
		return nil, err
	}
	trees = append(trees, server.SourceTrees()...)
	if len(trees) == 0 {
		return nil, fault.Usage.Errorf("%s has no source files to watch", server.Label).
			WithHint("--watch is for a script or a program that mcpry starts; name other files with --watch-path")
	}
	changes, err := filewatch.Changes(ctx, trees...)
	if err != nil {
		return nil, err
	}
	return func(yield func(context.Context, []string) bool) {
		var detector Detector
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		for files := detector.next(ctx, changes); files != nil; {
			files = detector.Await(ctx, changes, func(ctx context.Context) {
				if !yield(ctx, files) {
					leave()
				}
			})
		}
	}, nil
}

// Detector tells a person's saves from the files that a server writes as it starts, as "tsc && node dist" does.
// Each start would otherwise cause the next. The zero value is ready for use.
type Detector struct {
	digests map[string]string // of each file when it last changed
	working atomic.Bool
}

// Await does some work that starts a server, and returns the files of the next save, or nil once ctx has ended.
// A save that comes sooner ends the work's context.
func (d *Detector) Await(ctx context.Context, changes <-chan []string, work func(context.Context)) []string {
	current, supersede := context.WithCancel(ctx)
	d.working.Store(true)
	var files []string
	var waiting sync.WaitGroup
	waiting.Go(func() {
		defer supersede()
		files = d.next(ctx, changes)
	})
	work(current)
	select {
	case <-current.Done():
	case <-time.After(2 * filewatch.Settle): // the work's last write has been reported by then
		d.working.Store(false)
	}
	waiting.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return files
}

// next passes over files that the work has only written again.
func (d *Detector) next(ctx context.Context, changes <-chan []string) []string {
	if d.digests == nil {
		d.digests = map[string]string{}
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case files := <-changes:
			isSave := files == nil || !d.working.Load()
			for _, path := range files {
				digest := digestOf(path)
				isSave = isSave || digest == "" || digest != d.digests[path]
				d.digests[path] = digest
			}
			if isSave {
				return files
			}
		}
	}
}

// digestOf is empty for anything but a readable file of a size that source code has.
func digestOf(path string) string {
	const largest = 64 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
