package hosts

import (
	"context"

	"github.com/tidwall/pretty"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/userdir"
)

// trustFile holds {"version": 1, "approved": {FILE: {NAME: DIGEST}}}. A digest
// is of an entry with its references unfilled, so no value of a variable is kept.
const trustFile = "trusted.json"

// Approvals are the entries of project files that the user has agreed to.
type Approvals struct{ digests map[approvalKey]string }

type approvalKey struct{ file, name string }

// ReadApprovals reads them. With an error, nothing is approved.
func ReadApprovals() (Approvals, error) {
	path, err := userdir.Path(trustFile)
	if err != nil {
		return Approvals{}, err
	}
	_, doc, err := readStored(path)
	if err != nil {
		return Approvals{}, err
	}
	a := Approvals{map[approvalKey]string{}}
	for _, file := range doc.root.Get("approved").Members() {
		for _, entry := range file.Value.Members() {
			a.digests[approvalKey{file.Name, entry.Name}] = entry.Value.Text()
		}
	}
	return a, nil
}

// Trusts reports whether an entry is the user's own, or approved as it now stands.
func (a Approvals) Trusts(e *Entry) bool {
	return e.Scope != Project || a.digests[approvalKey{e.File, e.Name}] == e.digest()
}

// Knows reports whether an entry was approved in any form.
func (a Approvals) Knows(e *Entry) bool { return a.digests[approvalKey{e.File, e.Name}] != "" }

// Approve remembers that the user has agreed to an entry as it now stands.
func Approve(ctx context.Context, e *Entry) error {
	_, err := update(ctx, trustFile, func(_ []byte, doc document) ([]byte, error) {
		approved := doc.root.Get("approved")
		approved = approved.With(e.File, approved.Get(e.File).With(e.Name, rawjson.String(e.digest())))
		return pretty.Pretty([]byte(doc.root.With("version", rawjson.Int(formatVersion)).With("approved", approved).Raw())), nil
	})
	return err
}
