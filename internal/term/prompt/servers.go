package prompt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/term"
)

// Approve shows an entry, and asks whether it may be used.
func (t Terminal) Approve(ctx context.Context, approval servers.Approval) (agreed bool, err error) {
	err = t.Converse(ctx, func(d *term.Dialog) error {
		d.Printf("%s:\n", term.Yellow.Of(approval.Reason))
		agreed, err = askApproval(d, approval.Entry, approval.Notes)
		return err
	})
	return agreed, err
}

func askApproval(d *term.Dialog, entry *hosts.Entry, notes []string) (bool, error) {
	lines, inFull := entry.Describe(false), entry.Describe(true)
	for {
		for _, line := range slices.Concat(lines, notes) {
			d.Printf("  %s\n", line)
		}
		choices := "y/N"
		if !slices.Equal(lines, inFull) {
			choices += ", or s to show it unmasked"
		}
		answer, err := d.Consent("Use it, now and until it changes? [%s] ", choices)
		answer = strings.ToLower(answer)
		if answer != "s" {
			return answer == "y" || answer == "yes", err
		}
		lines = inFull
	}
}

// AskInput asks for a value, and hides what is typed unless the entry says that it is no secret.
func (t Terminal) AskInput(ctx context.Context, server string, input hosts.Part) (answer string, err error) {
	question := cmp.Or(input.Question, input.Value)
	if input.Open && input.Default != nil {
		question += " [" + *input.Default + "]"
	}
	err = t.Converse(ctx, func(d *term.Dialog) error {
		ask := d.AskSecret
		if input.Open {
			ask = d.Ask
		}
		answer, err = ask("%s asks for %s: ", term.Bold.Of(server), fault.Excerpt(question, 200))
		return err
	})
	return answer, err
}
