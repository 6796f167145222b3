package check

import (
	"context"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/auth"
)

// Level says how bad a finding is.
type Level string

// The levels.
const (
	Error   Level = "error"   // it breaks a MUST of the specification
	Warning Level = "warning" // it breaks a host today, wastes many tokens, or gives users reason for distrust
	Note    Level = "note"    // advice, which never fails a run
)

// Rule is one kind of fault.
type Rule struct {
	Name    string // stable: scripts and --ignore depend on it
	Level   Level  // unless the rule reports a finding at another
	Summary string
	Breaks  string // who breaks on it, and when that was last seen
	Fix     string
	// Hosts, if set, are those whose limit it is. Choosing others drops the rule, and choosing one of these makes a
	// note a warning.
	Hosts []string

	// How the fault is found. With none of these, the code that meets it reports it.
	trial     func(context.Context, *visit, reporter) // asks a live server something
	catalogue func(*listJudge, reporter)              // judges the lists as a whole
	item      func(*entry, reporter)                  // judges one tool, prompt or resource
	subschema func(*schemaNode, reporter)             // judges one part of a tool's schemas
	call      func(outcome) string                    // says what is wrong with a probe, if anything
	login     func(*auth.Setup, reporter)             // judges what is published about logging in
	text      func(*text) string                      // says what is wrong with a text that a model reads
	config    func(*config, reporter)                 // judges how a server is saved
	// when, if set, limits a trial to some connections.
	when func(*visit) bool
}

// reporter records a finding of one rule. For an item or a subschema, the
// subject is a path from there, such as ".default", and may be empty.
type reporter func(subject, format string, args ...any)

// Group is rules on one topic.
type Group struct {
	Title string
	Rules []*Rule
}

// Groups returns every rule, in the order of reports and of the docs.
func Groups() []Group {
	return []Group{
		{"Messages", []*Rule{strayOutput, invalidJSON, malformedEnvelope, wrongID, notificationReply, malformedResult,
			malformedParams, undeclaredCapability, badProgress, unknownRevision, connectionLost, outlivesStdin}},
		{"Requests", []*Rule{badPing, stringID, brokenCapability, hiddenList, unknownItem, unknownMethod,
			refusedRevision, unusableItem, noTemplateList, surplusFields, slowReply, echoedRevision}},
		{"The stateless revision", []*Rule{requestMeta, unsupportedRevision, missingResource, badSubscription,
			unaskedMessage, reservedCode, surplusMethod, unstableOrder, anonymousServer, namelessResource}},
		{"HTTP", []*Rule{httpOrigin, httpContentType, httpNotification, httpRevisionHeader,
			httpMirroredHeaders, httpHeaderCase, httpUnknownMethod, httpOwnOrigin, httpGet, httpSession, httpDelete}},
		{"Logging in", []*Rule{loginStatus, loginChallenge, loginNoMetadata, loginResourceMetadata, loginResource,
			loginResourceSpelling, loginIssuerMetadata, loginIssuerFields, loginIssuer, loginPKCE, loginRegistration,
			loginPlainHTTP, loginDPoP}},
		{"Lists", []*Rule{malformedItem, duplicateName, loopingPages, badHeaderParam,
			missingDescription, undescribedParameter}},
		{"Schemas", []*Rule{invalidSchema, unresolvedRef, refLoop, costlySchema,
			unknownDialect, badPattern, undefinedRequired, badDefault}},
		{"Hosts and models", []*Rule{toolName, longToolName, tooManyTools, longDescription, unusedDefinitions,
			parameterName, rootCombinator, rootProperties, arrayItems, booleanSchema, untypedSchema, typeList,
			geminiKeyword, fragileRef, outputSchemaForm}},
		{"Apps", []*Rule{brokenView, openAIKeys}},
		{"Trust", trustRules()},
		{"Packages", packageRules()},
		{"Probing", []*Rule{probeCrash, probeHang, probeAccepted, probeOutput, probeAlwaysFails, probeLenient,
			probeInternalError, probeLargeResult, probeResultRef}},
	}
}

// Rules returns the rules of all groups.
func Rules() []*Rule {
	var rules []*Rule
	for _, group := range Groups() {
		rules = append(rules, group.Rules...)
	}
	return rules
}

// rulesThat returns the rules that find their faults in one way.
func rulesThat(find func(*Rule) bool) []*Rule {
	return slices.DeleteFunc(Rules(), func(rule *Rule) bool { return !find(rule) })
}

// RuleNames returns the name of every rule.
func RuleNames() []string {
	var names []string
	for _, rule := range Rules() {
		names = append(names, rule.Name)
	}
	return names
}

// Short names for the revisions that changed a rule.
const (
	firstStreamable = mcp.Revision20250326
	firstStructured = mcp.Revision20250618
	firstDialect    = mcp.Revision20251125
)
