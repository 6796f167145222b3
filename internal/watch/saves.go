package watch

import (
	"context"
	"iter"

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
		next := make(chan []string, 1)
		for files := <-changes; files != nil; files = <-next {
			current, supersede := context.WithCancel(ctx)
			go func() {
				defer supersede()
				next <- <-changes
			}()
			if !yield(current, files) {
				return
			}
		}
	}, nil
}
