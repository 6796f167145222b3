// Package filewatch reports when source files change, for --watch. A Tree says which files count, and
// Changes turns the burst of events that one save causes into one report.
package filewatch

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/sys/paths"
)

const (
	// Settle lets an editor finish a save, which may be several writes and renames.
	Settle = 100 * time.Millisecond
	// The bounds keep a script in a home folder from having all of it watched.
	maxDepth   = 4
	maxFolders = 256
)

// Tree is a folder, and the files in it that matter.
type Tree struct {
	Folder  string
	Deep    bool // the folders inside it count too, except those of dependencies
	Matches func(name string) bool
}

// TreeOf returns the tree of one file, or of the files that match in a folder.
func TreeOf(path string, matches func(name string) bool) Tree {
	path = paths.Real(path)
	if paths.IsFolder(path) {
		return Tree{Folder: path, Deep: true, Matches: matches}
	}
	return Tree{Folder: filepath.Dir(path), Matches: func(name string) bool { return name == filepath.Base(path) }}
}

// Trees returns the trees of paths that a user names. In a folder, every file counts.
func Trees(named []string) (trees []Tree, _ error) {
	for _, path := range named {
		if _, err := os.Stat(path); err != nil {
			return nil, fault.Usage.Errorf("cannot watch %q, since it is not there", path).
				WithHint("name a file or a folder that exists")
		}
		trees = append(trees, TreeOf(path, func(string) bool { return true }))
	}
	return trees, nil
}

// Names lists the files of one report in a few words.
func Names(paths []string) string {
	if len(paths) == 1 {
		return filepath.Base(paths[0])
	}
	return filepath.Base(paths[0]) + " and " + display.Count(len(paths)-1, "other file")
}

// Changes sends the sorted paths of the files after each burst of changes, until ctx ends.
// It watches folders, because many editors save by replacing the file.
func Changes(ctx context.Context, trees ...Tree) (<-chan []string, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fault.Failed.Errorf("cannot watch files: %w", err)
	}
	w := &watcher{notifier: notifier, folders: map[string][]level{}}
	for _, tree := range trees {
		// A folder must have one spelling, since its events come under the first that it was added by.
		if err := w.add(paths.Real(paths.Absolute("", tree.Folder)), level{tree, 0}); err != nil {
			_ = notifier.Close()
			return nil, fault.Failed.Errorf("cannot watch %s: %w", tree.Folder, err)
		}
	}
	changes := make(chan []string)
	go w.run(ctx, changes)
	return changes, nil
}

type watcher struct {
	notifier *fsnotify.Watcher
	folders  map[string][]level
}

// level is a folder's place in a tree.
type level struct {
	Tree
	depth int
}

// add goes breadth first, so that the bound drops the deepest folders.
func (w *watcher) add(top string, at level) error {
	for folders := []string{top}; len(folders) > 0; at.depth++ {
		var inner []string
		for _, folder := range folders {
			if at.depth > 0 && (len(w.folders) >= maxFolders || isForeign(folder)) {
				continue
			}
			if err := w.notifier.Add(folder); err != nil && at.depth == 0 {
				return err
			}
			w.folders[folder] = append(w.folders[folder], at)
			if at.Deep && at.depth < maxDepth {
				inner = append(inner, subfolders(folder)...)
			}
		}
		folders = inner
	}
	return nil
}

func subfolders(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // one that cannot be read holds nothing that a server could run
	for _, entry := range entries {
		if entry.Type() == fs.ModeDir {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

func isForeign(folder string) bool {
	name := filepath.Base(folder)
	installed := []string{"node_modules", "venv", "site-packages", "__pycache__", "vendor"}
	return isHidden(name) || slices.Contains(installed, name)
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// isScratch recognises what editors keep beside a file: swap files, backups and autosaves.
func isScratch(name string) bool {
	return isHidden(name) || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~")
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func (w *watcher) run(ctx context.Context, changes chan<- []string) {
	defer close(changes)
	defer w.notifier.Close()
	var (
		first   = map[string]fsnotify.Op{} // what first happened to each file since the last report
		changed []string
		settled <-chan time.Time
		ready   chan<- []string
	)
	for {
		select {
		case event := <-w.notifier.Events:
			if w.matters(event) {
				first[event.Name] = cmp.Or(first[event.Name], event.Op)
				settled, ready = time.After(Settle), nil
			}
		case <-w.notifier.Errors: // an overflow comes with events of its own
		case <-settled:
			maps.DeleteFunc(first, cameAndWent)
			changed = slices.Sorted(maps.Keys(first))
			if len(changed) > 0 {
				ready = changes
			}
		case ready <- changed:
			clear(first)
			ready = nil
		case <-ctx.Done():
			return
		}
	}
}

// cameAndWent recognises a temporary file, such as the one that an editor renames into place.
func cameAndWent(path string, first fsnotify.Op) bool {
	_, err := os.Lstat(path)
	return first.Has(fsnotify.Create) && err != nil
}

// matters also starts to watch a folder that is new.
func (w *watcher) matters(event fsnotify.Event) bool {
	levels, name := w.folders[filepath.Dir(event.Name)], filepath.Base(event.Name)
	if isFolder(event.Name) {
		if event.Has(fsnotify.Create) {
			delete(w.folders, event.Name)
			for _, at := range levels {
				if at.Deep && at.depth < maxDepth {
					_ = w.add(event.Name, level{at.Tree, at.depth + 1}) // only a top folder can fail
				}
			}
		}
		return false
	}
	counts := func(at level) bool { return at.Matches(name) && (!at.Deep || !isScratch(name)) }
	return event.Op != fsnotify.Chmod && slices.ContainsFunc(levels, counts)
}
