package check

// The transcript reports the rules in this file, on whatever passes.

const validatingClients = "Clients that validate messages, as the official SDKs do"

var strayOutput = &Rule{
	Name: "stray-output", Level: Error,
	Summary: "Text that is no MCP message stands where only messages belong",
	Breaks:  "Clients on the official Go SDK end the connection; others log an error for each line",
	Fix:     "Write logs and banners to standard error, and each message on one line",
}

var invalidJSON = &Rule{
	Name: "invalid-json", Level: Error,
	Summary: "A reply is not JSON",
	Breaks:  "Clients in JavaScript and Go: the request fails, or waits until it times out",
	Fix:     "Send null or a string for NaN and Infinity (Python's json.dumps finds them with allow_nan=False), and build no JSON by hand",
}

var malformedEnvelope = &Rule{
	Name: "malformed-envelope", Level: Error,
	Summary: "A message breaks JSON-RPC 2.0",
	Breaks:  validatingClients,
	Fix:     `Send UTF-8 with "jsonrpc":"2.0", and either a result or an error with an integer code and a message`,
}

var wrongID = &Rule{
	Name: "wrong-id", Level: Error,
	Summary: "A response does not carry the id of an open request",
	Breaks:  "Every client: the request waits until it times out",
	Fix:     "Answer each request once, with its id unchanged in value and in type",
}

var notificationReply = &Rule{
	Name: "notification-reply", Level: Error,
	Summary: "A notification gets a response",
	Breaks:  "Clients that validate messages, or that take the next line for their next reply",
	Fix:     "Send nothing for a message without an id, even one with an unknown method",

	trial: sendUnknownNotification,
	when:  func(v *visit) bool { return !v.streamable() },
}

var malformedResult = &Rule{
	Name: "malformed-result", Level: Error,
	Summary: "A result does not have the shape that the revision gives it",
	Breaks:  validatingClients,
	Fix:     "Send each required field with its type, and leave an optional one out rather than send null",
}

var malformedParams = &Rule{
	Name: "malformed-params", Level: Error,
	Summary: "A notification or a request from the server does not have the shape that the revision gives it",
	Breaks:  validatingClients,
	Fix:     "Send each required field with its type",
}

var undeclaredCapability = &Rule{
	Name: "undeclared-capability", Level: Error,
	Summary: "A feature is used without its capability being declared",
	Breaks:  "Hosts never list what is undeclared, and refuse a question that they did not offer to answer",
	Fix:     "Declare what the server offers, and look at the client's capabilities before asking it anything",
}

var badProgress = &Rule{
	Name: "bad-progress", Level: Error,
	Summary: "Progress names an unknown token, or does not increase",
	Breaks:  "Clients that show progress, or restart a timeout on it",
	Fix:     "Report only under the request's own progressToken, with a larger number each time",
}

var unknownRevision = &Rule{
	Name: "unknown-revision", Level: Error,
	Summary: "The server answers initialize with a revision that does not exist",
	Breaks:  "The official SDKs' clients disconnect",
	Fix:     "Answer with the client's protocolVersion if the server speaks it, and otherwise with the newest that it does",
}

var connectionLost = &Rule{
	Name: "connection-lost", Level: Error,
	Summary: "The server exits, hangs up or freezes on a well-formed message",
	Breaks:  "Every client: all of the server's tools are gone until it is restarted",
	Fix:     "Answer what the server cannot handle with a JSON-RPC error, and keep reading",
}

var outlivesStdin = &Rule{
	Name: "outlives-stdin", Level: Note,
	Summary: "The server keeps running after its standard input closes",
	Breaks:  "Hosts wait and then kill it, and one that crashes leaves it running",
	Fix:     "Exit at the end of standard input, stopping any timers and threads",
}
