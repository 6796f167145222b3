package hosts

import (
	"context"

	"github.com/tidwall/pretty"

	"mcpry/internal/mcp/filter"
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

// approvalPrefix marks a digest that covers an entry's tools and login too. One without it is from a release
// that neither showed nor applied those.
const approvalPrefix = "2:"

// Trusts reports whether an entry is the user's own, or approved as it now stands.
func (a Approvals) Trusts(e *Entry) bool {
	return e.Scope != Project || a.digests[approvalKey{e.File, e.Name}] == approvalPrefix+e.digest() || a.IsDated(e)
}

// IsDated reports whether an entry has an approval of the older kind that still holds. That was for all of
// its tools, so any filter is within it, and so is a login that reads none of the user's values.
func (a Approvals) IsDated(e *Entry) bool {
	shown := e.Definition
	shown.Tools = filter.Rules{}
	if len(shown.OAuth.references()) == 0 {
		shown.OAuth = OAuth{}
	}
	return a.digests[approvalKey{e.File, e.Name}] == shown.digest()
}

// Knows reports whether an entry was approved in any form.
func (a Approvals) Knows(e *Entry) bool { return a.digests[approvalKey{e.File, e.Name}] != "" }

// Approve remembers that the user has agreed to an entry as it now stands.
func Approve(ctx context.Context, e *Entry) error {
	_, err := update(ctx, trustFile, func(_ []byte, doc document) ([]byte, error) {
		approved := doc.root.Get("approved")
		approved = approved.With(e.File, approved.Get(e.File).With(e.Name, rawjson.String(approvalPrefix+e.digest())))
		root := doc.root.With("version", rawjson.Int(formatVersion)).With("approved", approved)
		return pretty.Pretty([]byte(root.Raw())), nil
	})
	return err
}
