// Package prompt puts the core's questions to the person at a terminal. The core states what it may ask as
// interfaces (session.Prompter, servers.Prompter, auth.Prompter), and Terminal is all of them. Another front
// end, such as a page, answers the same questions in its own way.
package prompt

import "mcpry/internal/term"

// Terminal asks on a console. Where that is no terminal, its methods return fault.ErrUnattended.
type Terminal struct{ *term.Console }
