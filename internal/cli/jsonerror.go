package cli

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/term"
)

// jsonError is a failure as a program reads it.
type jsonError struct {
	Exit    fault.Kind `json:"exit"`
	Message string     `json:"message"`
	Hint    string     `json:"hint"`
}

// endWithJSONError makes a failure the last line of standard error, if a program that asked for JSON reads it.
func endWithJSONError(stderr *term.Stream, args []string, err error) {
	if err == nil || stderr.IsTerminal() || !asksForJSON(args) {
		return
	}
	details, hint := fault.Explain(err)
	message := strings.Join(append([]string{strings.TrimSpace(err.Error())}, details...), "\n")
	switch {
	case fault.KindOf(err) == fault.Interrupted:
		message = "interrupted"
	case errors.Is(err, fault.ErrReported):
		message = "the output shows what failed"
	}
	failure := jsonError{fault.KindOf(err), secret.Mask(message), secret.Mask(hint)}
	stderr.EndWith(rawjson.Object(rawjson.Field("error", rawjson.From(failure))))
}

// asksForJSON reads a command line anew and forgivingly, since the mistake in it may come before --json.
func asksForJSON(args []string) (asks bool) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.BoolP("help", "h", false, "")
	command.Call.Bind(flags, new(command.Options))
	var shared sharedFlags
	shared.define()
	for _, group := range shared.groups.forChat() {
		flags.AddFlagSet(group)
	}
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error { // what came before an error still counts
		isOn, _ := strconv.ParseBool(value)
		asks = asks || flag.Name == "jq" || isOn && (flag.Name == "json" || flag.Name == "data")
		return nil
	})
	return asks
}
