package repl

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/term/lineedit"
)

// complete finds the candidates for the word that a line ends in.
func (r *REPL) complete(ctx context.Context, line string) (int, []lineedit.Candidate) {
	if isProse(line) && strings.Contains(strings.TrimLeft(line, " "), " ") {
		return 0, nil
	}
	return lineedit.CompleteWord(line, func(words []string, typed string) []command.Candidate {
		return r.candidates(ctx, words, typed)
	})
}

func (r *REPL) candidates(ctx context.Context, words []string, typed string) []command.Candidate {
	if len(words) == 0 {
		return r.completeName(ctx, typed)
	}
	v := r.verbNamed(words[0])
	if v == nil {
		v = r.verbNamed(command.Call.Name)
	} else {
		words = words[1:]
	}
	flags := (&invocation{verb: v}).flags()
	if strings.HasPrefix(typed, "-") {
		return completeFlag(flags, typed)
	}
	if v.Complete == nil || flags.Parse(words) != nil {
		return nil
	}
	return v.Complete(ctx, r.session, flags.Args(), typed)
}

// completeName offers the commands, and the tools that no command hides.
func (r *REPL) completeName(ctx context.Context, typed string) (candidates []command.Candidate) {
	for _, name := range r.verbNames() {
		if strings.HasPrefix(name, strings.ToLower(typed)) {
			candidates = append(candidates, command.Candidate{Value: name, Description: r.verbNamed(name).Summary})
		}
	}
	if r.session.Connected() == nil { // a server that cannot start must not hold up "reload"
		return candidates
	}
	tools := command.Call.Complete(ctx, r.session, nil, typed)
	isShadowed := func(c command.Candidate) bool { return r.verbNamed(c.Value) != nil }
	return append(candidates, slices.DeleteFunc(tools, isShadowed)...)
}

func completeFlag(flags *pflag.FlagSet, typed string) (candidates []command.Candidate) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, usage := pflag.UnquoteUsage(flag); strings.HasPrefix("--"+flag.Name, typed) {
			candidates = append(candidates, command.Candidate{Value: "--" + flag.Name, Description: usage})
		}
	})
	return candidates
}
