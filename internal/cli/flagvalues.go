package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mcpry/internal/sys/textfile"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// parsed is a flag whose text is checked and converted by a function.
type parsed[T any] struct {
	value *T
	parse func(string) (T, error)
	show  func(T) string
}

func (p parsed[T]) Set(text string) error {
	value, err := p.parse(text)
	if err == nil {
		*p.value = value
	}
	return err
}

func (p parsed[T]) String() string { return p.show(*p.value) }
func (parsed[T]) Type() string     { return "value" }

// choice is a flag with a fixed set of values, which Tab offers.
type choice struct {
	pflag.Value
	words []string
}

func oneOf[T ~string](value *T, choices ...T) pflag.Value {
	words := make([]string, len(choices))
	for i, word := range choices {
		words[i] = string(word)
	}
	return choice{parsed[T]{value, func(text string) (T, error) {
		if word := strings.ToLower(text); slices.Contains(words, word) {
			return T(word), nil
		}
		return "", fmt.Errorf("choose from %s", strings.Join(words, ", "))
	}, func(word T) string { return string(word) }}, words}
}

func completeChoices(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if c, ok := flag.Value.(choice); ok {
			words := cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, words) // commands share flags, and once is enough
		}
	})
	for _, child := range cmd.Commands() {
		completeChoices(child)
	}
}

// duration takes a bare number as seconds.
func duration(value *time.Duration) pflag.Value {
	return parsed[time.Duration]{value, func(text string) (time.Duration, error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		if d, err := time.ParseDuration(text); err == nil && d > 0 {
			return d, nil
		}
		return 0, errors.New("write a time above zero, such as 500ms, 30s or 5m")
	}, func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
	}}
}

func byteSize(value *int64) pflag.Value {
	return parsed[int64]{value, func(text string) (int64, error) {
		if size, err := humanize.ParseBytes(text); err == nil && size > 0 && size < 1<<40 {
			return int64(size), nil
		}
		return 0, errors.New("write a size above zero, such as 512MiB")
	}, func(size int64) string { return humanize.IBytes(uint64(size)) }}
}

func count(value *int) pflag.Value {
	return parsed[int]{value, func(text string) (int, error) {
		if n, err := strconv.Atoi(text); err == nil && n > 0 {
			return n, nil
		}
		return 0, errors.New("write a whole number above zero")
	}, strconv.Itoa}
}

// globs is a flag that repeats or takes commas. An empty one is refused: it is most often a shell variable
// that was never set, and a guard must not vanish with it.
func globs(value *[]string) pflag.Value {
	return parsed[[]string]{value, func(text string) ([]string, error) {
		all := *value
		for glob := range strings.SplitSeq(text, ",") {
			glob = strings.TrimSpace(glob)
			if glob == "" {
				return nil, errors.New("a glob is empty; write a tool's name, or a pattern such as 'get_*'")
			}
			all = append(all, glob)
		}
		return all, nil
	}, func(all []string) string { return strings.Join(all, ",") }}
}

// prose is a flag whose text goes to a server or a model.
func prose(value *string) pflag.Value {
	return parsed[string]{value, func(text string) (string, error) {
		if !utf8.ValidString(text) {
			return "", textfile.NotUTF8("the value")
		}
		return text, nil
	}, func(text string) string { return text }}
}
