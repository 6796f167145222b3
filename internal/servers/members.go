package servers

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mcpry/internal/secret"
)

// MemberNames returns a different name for each server, to put before its tools' names where several are offered
// as one. It is the saved name, or else that of the script, program or host, in letters, digits, _ and -.
// It is never what a server calls itself, since nothing vouches for that.
func MemberNames(members []*Server) []string {
	own := make([]string, len(members))
	uses := map[string]int{}
	for i, s := range members {
		own[i] = plainName(s.ownName())
		uses[own[i]]++
	}
	names := make([]string, len(members))
	for i, s := range members {
		stem := own[i]
		if uses[stem] > 1 && s.savedName() != "" { // as typed, cursor:github and vscode:github differ
			stem = plainName(s.Name.Word)
		}
		name := stem
		for n := 2; slices.Contains(names, name) || name != own[i] && uses[name] > 0; n++ {
			name = fmt.Sprintf("%s_%d", stem, n)
		}
		names[i] = name
	}
	return names
}

// savedName returns the name of the server's entry, and "" for one that is not saved.
func (s *Server) savedName() string {
	if entry, _ := s.Options.FindSaved(s.Name.Word); entry != nil {
		return entry.Name
	}
	return ""
}

func (s *Server) ownName() string {
	if saved := s.savedName(); saved != "" {
		return saved
	}
	if address, err := url.Parse(s.Name.Word); err == nil && IsURL(s.Name.Word) {
		return address.Hostname()
	}
	words := s.Name.Command
	if words == nil {
		words, _ = s.Options.split(s.Name.Word)
	}
	name := path.Base(filepath.ToSlash(programIn(secret.MaskArgs(words))))
	if IsScript(name) || isDocument(name) || strings.EqualFold(path.Ext(name), ".exe") {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "@"), "@") // a package's version
	return name
}

// programIn returns the word of a command line that says most: the script or package, rather than its launcher.
func programIn(words []string) string {
	if len(words) == 0 {
		return ""
	}
	if !isLauncher(filepath.Base(words[0])) {
		return words[0]
	}
	operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool {
		return slices.Contains(launcherVerbs, word) || isLauncher(word) || IsURL(word) ||
			strings.HasPrefix(word, "-") || strings.ContainsAny(word, "=*")
	})
	for _, tells := range []func(string) bool{IsScript, namesMCP} {
		if i := slices.IndexFunc(operands, tells); i >= 0 {
			return operands[i]
		}
	}
	return append(operands, words[0])[0]
}

// plainName leaves half of a tool's 64 characters to its own name, and "__" to part the two.
func plainName(name string) string {
	const longest = 30
	isOdd := func(r rune) bool {
		return r > unicode.MaxASCII || r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	name = strings.Join(strings.FieldsFunc(name, isOdd), "_")
	return cmp.Or(strings.TrimRight(name[:min(len(name), longest)], "_"), "server")
}
