// Package mcp names the parts of the Model Context Protocol, and gives typed, forgiving views of its raw JSON:
// a Server is what a handshake said, an Item is one entry of a List, and Content is one block of a result.
// A view never fails, and judges nothing: that is for check.
//
// The protocol has two eras. Up to 2025-11-25 a connection starts with initialize and has state. From
// 2026-07-28 each request carries its revision in _meta, and Revision.Stateless tells the two apart. The
// packages below this one speak both: transport carries messages, client sends requests, and server answers them.
package mcp

import "slices"

// Revision is a version of the protocol. Later ones sort after earlier ones.
type Revision string

// The revisions that mcpry speaks.
const (
	Revision20241105 Revision = "2024-11-05"
	Revision20250326 Revision = "2025-03-26"
	Revision20250618 Revision = "2025-06-18"
	Revision20251125 Revision = "2025-11-25"
	Revision20260728 Revision = "2026-07-28"

	Latest         = Revision20260728
	LatestStateful = Revision20251125
)

// Revisions lists them, newest first.
var Revisions = []Revision{Revision20260728, Revision20251125, Revision20250618, Revision20250326, Revision20241105}

// Known reports whether mcpry speaks r.
func (r Revision) Known() bool { return slices.Contains(Revisions, r) }

// Stateless reports whether r has per-request metadata in place of initialize.
func (r Revision) Stateless() bool { return r >= Revision20260728 }

// Requests from a client.
const (
	MethodDiscover      = "server/discover"
	MethodInitialize    = "initialize"
	MethodPing          = "ping"
	MethodListTools     = "tools/list"
	MethodCallTool      = "tools/call"
	MethodListPrompts   = "prompts/list"
	MethodGetPrompt     = "prompts/get"
	MethodListResources = "resources/list"
	MethodListTemplates = "resources/templates/list"
	MethodReadResource  = "resources/read"
	MethodSubscribe     = "resources/subscribe"
	MethodUnsubscribe   = "resources/unsubscribe"
	MethodListen        = "subscriptions/listen"
	MethodComplete      = "completion/complete"
	MethodSetLogLevel   = "logging/setLevel"
	MethodListTasks     = "tasks/list"
	MethodGetTask       = "tasks/get"
	MethodTaskResult    = "tasks/result"
	MethodUpdateTask    = "tasks/update"
	MethodCancelTask    = "tasks/cancel"
)

// Questions from a server.
const (
	MethodElicit    = "elicitation/create"
	MethodSample    = "sampling/createMessage"
	MethodListRoots = "roots/list"
)

// Notifications.
const (
	NotifyInitialized      = "notifications/initialized"
	NotifyCancelled        = "notifications/cancelled"
	NotifyProgress         = "notifications/progress"
	NotifyLog              = "notifications/message"
	NotifyToolsChanged     = "notifications/tools/list_changed"
	NotifyPromptsChanged   = "notifications/prompts/list_changed"
	NotifyResourcesChanged = "notifications/resources/list_changed"
	NotifyResourceUpdated  = "notifications/resources/updated"
	NotifyListening        = "notifications/subscriptions/acknowledged"
)

// Keys in _meta.
const (
	MetaProgressToken      = "progressToken"
	MetaRevision           = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo         = "io.modelcontextprotocol/clientInfo"
	MetaClientCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaServerInfo         = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel           = "io.modelcontextprotocol/logLevel"
	MetaRelatedTask        = "io.modelcontextprotocol/related-task"
	MetaSubscriptionID     = "io.modelcontextprotocol/subscriptionId"
)

// ExtensionTasks names the tasks extension of the stateless era.
const ExtensionTasks = "io.modelcontextprotocol/tasks"

// The error codes that MCP adds to JSON-RPC's.
const (
	CodeResourceNotFound    = -32002 // before 2026-07-28
	CodeHeaderMismatch      = -32020
	CodeMissingCapability   = -32021
	CodeUnsupportedRevision = -32022
	CodeURLElicitation      = -32042 // 2025-11-25 only
)

// IsStatelessCode reports whether only a stateless server would send this error.
func IsStatelessCode(code int64) bool {
	return code == CodeHeaderMismatch || code == CodeMissingCapability || code == CodeUnsupportedRevision
}

// LogLevels lists the levels of log messages, lowest first.
var LogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// RemovedMethods are those of the earlier era that the stateless one does not have, beside initialize.
var RemovedMethods = []string{MethodPing, MethodSetLogLevel, MethodSubscribe, MethodUnsubscribe}
