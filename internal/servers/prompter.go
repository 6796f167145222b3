package servers

import (
	"context"

	"mcpry/internal/mcp/auth"
	"mcpry/internal/servers/hosts"
)

// Prompter is the person who is asked on the way to a server. Where there turns out to be none, its methods
// return fault.ErrUnattended.
type Prompter interface {
	auth.Prompter
	// Approve asks whether an entry of a project's file may be used.
	Approve(context.Context, Approval) (bool, error)
	// AskInput asks for a value that a server's entry leaves to the user.
	AskInput(ctx context.Context, server string, input hosts.Part) (string, error)
}

// Approval is an entry that waits for the user's consent.
type Approval struct {
	Reason string // why it needs that
	Entry  *hosts.Entry
	Notes  []string // what it takes the place of
}
