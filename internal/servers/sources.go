package servers

import (
	"path/filepath"

	"mcpry/internal/sys/filewatch"
	"mcpry/internal/sys/paths"
)

// SourceTrees returns where a server's code lies, for --watch: its program,
// and the files in its scripts' language beside and below them. A command that
// names no file, such as "python -m server", has the scripts of its working
// folder. A server that is no process of ours has none.
func (s *Server) SourceTrees() []filewatch.Tree {
	var trees []filewatch.Tree
	for _, member := range s.Members {
		trees = append(trees, member.SourceTrees()...)
	}
	if s.Package != nil && s.Kind == Process {
		trees, _ = filewatch.Trees([]string{s.Package().File}) // which has just been read
	}
	isBuilt := s.Package != nil && s.Package().Dir != filepath.Dir(s.Package().File) // it runs from a copy
	if s.Command == nil || s.Kind == Kept || s.IsDemo() || isBuilt {
		return trees
	}
	if len(s.Sources) == 0 {
		return append(trees, filewatch.Tree{Folder: filepath.Clean(s.Command.Dir), Deep: true, Matches: IsScript})
	}
	for _, source := range s.Sources {
		source = paths.Real(source)
		script := IsScript(source)
		matches := func(name string) bool {
			return name == filepath.Base(source) || script && filepath.Ext(name) == filepath.Ext(source)
		}
		trees = append(trees, filewatch.Tree{Folder: filepath.Dir(source), Deep: script, Matches: matches})
	}
	return trees
}
