package servers

import (
	"path/filepath"

	"mcpry/internal/sys/filewatch"
)

// SourceTrees returns where a server's code lies, for --watch: its program,
// and the files in its scripts' language beside and below them. A command that
// names no file, such as "python -m server", has the scripts of its working
// folder. A server that is no process of ours has none.
func (t *Server) SourceTrees() []filewatch.Tree {
	if t.Kind != Process || t.IsDemo() {
		return nil
	}
	if len(t.Sources) == 0 {
		return []filewatch.Tree{{Folder: filepath.Clean(t.Command.Dir), Deep: true, Matches: IsScript}}
	}
	var trees []filewatch.Tree
	for _, source := range t.Sources {
		if resolved, err := filepath.EvalSymlinks(source); err == nil {
			source = resolved
		}
		script := IsScript(source)
		trees = append(trees, filewatch.Tree{Folder: filepath.Dir(source), Deep: script, Matches: func(name string) bool {
			return name == filepath.Base(source) || script && filepath.Ext(name) == filepath.Ext(source)
		}})
	}
	return trees
}
