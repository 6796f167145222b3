package servers

import (
	"context"
	"strings"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/fault"
	"mcpry/internal/servers/hosts"
)

// DefineGroup returns the definition of a group, whose members mean the same from any folder.
func (o Options) DefineGroup(ctx context.Context, savedAs string, names []Name) (d hosts.Definition, err error) {
	for _, name := range names {
		word, err := o.memberWord(ctx, savedAs, name)
		if err != nil {
			return d, err
		}
		d.Members = append(d.Members, word)
	}
	d.Tools = unbind(o.Tools, savedAs)
	o.Prompter, o.Tap = nil, nil
	_, err = o.savedGroup(ctx, &hosts.Entry{Name: savedAs, Definition: d})
	return d, err
}

func (o Options) memberWord(ctx context.Context, group string, name Name) (string, error) {
	if name.Word == group {
		return "", fault.Usage.Errorf("the group %s %w", group, errCircle).WithHint("give it another name")
	}
	if err := o.checkMember(name); err != nil {
		return "", err
	}
	isKept := strings.HasPrefix(name.Word, "@") && !isPath(name.Word)
	if isKept || name.Word == Demo || IsURL(name.Word) || wholeHost(name.Word) != nil || o.isSaved(name.Word) {
		return name.Word, nil
	}
	if name.Command == nil && isDocument(name.Word) && !strings.Contains(name.Word, " ") {
		return o.absolute(name.Word), nil
	}
	d, err := o.defineServer(ctx, name)
	if err != nil {
		return "", err
	}
	var words []string
	for _, text := range d.Command {
		word, isLiteral := text.Literal()
		if !isLiteral || d.Cwd != nil {
			return "", fault.Usage.Errorf("%s depends on its folder or on a variable", name.Masked()).
				WithHint("save it with mcpry servers add, and put that name in the group")
		}
		words = append(words, word)
	}
	return shellquote.Join(words...), nil
}
