package check

import "strings"

// sdkBehind names the SDK that has caused a finding, where its words give it away, and says what cures it.
// An author would otherwise look for the fault in code that does not have it.
func sdkBehind(f Finding) string {
	switch has := func(sign string) bool { return strings.Contains(f.Message, sign) }; {
	case f.Rule == unknownMethod && has("-32602 (Invalid request parameters)"):
		return "This is a fault of the Python SDK 1.x, not of the server's own code. Version 2 of mcp is free of it"
	case f.Rule == outputSchemaForm && has("json-schema.org/draft-07"):
		return "The TypeScript SDK 1.x writes this into every schema that it makes from Zod. Its version 2 does not"
	case f.Rule == httpSession && has("No valid session ID provided"):
		return "This comes from the examples of the TypeScript SDK 1.x, which answer 400 to an unknown session"
	}
	return ""
}
