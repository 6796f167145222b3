package servers

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"mcpry/internal/fault"
	"mcpry/internal/servers/hosts"
)

// TrustsAll reports whether the flags stand in for every approval.
func (s SavedOptions) TrustsAll() bool { return s.Trust || s.Config != "" }

// approve returns once an entry may be used. Until then, nothing of it is
// run, and none of the variables or files that it names is read.
func (o Options) approve(ctx context.Context, word string, catalog *hosts.Catalog, entry *hosts.Entry) error {
	if entry.Scope != hosts.Project || o.Saved.TrustsAll() {
		return nil
	}
	approvals, err := hosts.ReadApprovals()
	if err != nil {
		return err
	}
	if approvals.IsDated(entry) && (!entry.Tools.IsZero() || !entry.OAuth.IsZero()) {
		// From now on a change to either is noticed. A folder that cannot be written takes no approval away.
		_ = hosts.Approve(ctx, entry)
	}
	if approvals.Trusts(entry) {
		return nil
	}
	state := "which you have not approved"
	if approvals.Knows(entry) {
		state = "and has changed since you approved it"
	}
	refusal := fault.Usage.Errorf("%s comes from the project file %s, %s", word, hosts.Abbreviate(entry.File), state)
	var notes []string
	for _, other := range catalog.Replaced(entry) {
		notes = append(notes, "It takes the place of the one that this reaches: --config "+hosts.Abbreviate(other.File))
	}
	if program := (machine{env: os.Environ()}).find(word); program != "" {
		notes = append(notes, "It takes the place of the program "+program)
	}

	agreed, err := false, fault.ErrUnattended
	if o.Prompter != nil {
		agreed, err = o.Prompter.Approve(ctx, Approval{Reason: refusal.Error(), Entry: entry, Notes: notes})
	}
	switch {
	case errors.Is(err, fault.ErrUnattended):
		return refusal.WithDetails(slices.Concat(entry.Describe(false), notes)...).
			WithHint("approve it once on a terminal, or add --trust or --config %s", hosts.Abbreviate(entry.File))
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case !agreed:
		return fault.Usage.Errorf("%s was not approved, so nothing was run", word)
	}
	return hosts.Approve(ctx, entry)
}
