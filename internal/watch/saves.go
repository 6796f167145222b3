package watch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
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
	return (&saves{changes: changes, digests: map[string]string{}}).all(ctx), nil
}

// saves tells a person's saves from the files that a server writes as it starts, as "tsc && node dist" does.
// Each start would otherwise cause the next.
type saves struct {
	changes  <-chan []string
	digests  map[string]string // of each file when it last changed
	starting atomic.Bool
}

func (s *saves) all(ctx context.Context) iter.Seq2[context.Context, []string] {
	return func(yield func(context.Context, []string) bool) {
		next := make(chan []string, 1)
		for files := s.next(); files != nil; files = <-next {
			current, supersede := context.WithCancel(ctx)
			s.starting.Store(true)
			go func() {
				defer supersede()
				next <- s.next()
			}()
			if !yield(current, files) {
				return
			}
			select {
			case <-current.Done():
			case <-time.After(2 * filewatch.Settle): // the start's last write has been reported by then
				s.starting.Store(false)
			}
		}
	}
}

// next passes over files that a start has only written again. It returns nil when the watching ends.
func (s *saves) next() []string {
	for files := range s.changes {
		isSave := !s.starting.Load()
		for _, path := range files {
			digest := digestOf(path)
			isSave = isSave || digest == "" || digest != s.digests[path]
			s.digests[path] = digest
		}
		if isSave {
			return files
		}
	}
	return nil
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
