package check

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// A warning here needs an order or a disguise that an honest server has no use for. Mere wording is a note.
func trustRules() []*Rule {
	return []*Rule{hiddenCharacters, hiddenText, encodedText, secrecyOrder, overrideOrder, credentialRequest,
		steersOtherTool, sharedToolName, literalSecret, unpinnedPackage, plainHTTP, credentialMention, pushyWording}
}

const unseenByUsers = "Users who approve a tool: the model reads text that they cannot"

var hiddenCharacters = &Rule{
	Name: "hidden-characters", Level: Warning,
	Summary: "A name, a description or the instructions have characters that a person does not see",
	Breaks:  unseenByUsers,
	Fix:     "Remove control, zero-width, direction and tag characters",

	text: findHidden,
}

var hidingMarkup = newPhrase("<!--|[//]|[comment]|display|visibility|font-size",
	`<!-- ?(?:[^\s>]+ ){4}[^>]*|\[(?://|comment)\]: (?:#|<>) .{10,80}|`+
		`<\w+ [^<>]*(?:display: ?none|visibility: ?hidden|font-size: ?0[^.])[^<>]*> ?[^<]{10,}`)

var hiddenText = &Rule{
	Name: "hidden-text", Level: Warning,
	Summary: "Words stand in a comment or in hidden markup, or after enough blank space to push them out of sight",
	Breaks:  unseenByUsers,
	Fix:     "Say it in the open, or remove it",

	text: func(t *text) string {
		const longestGap, lineBreak = 200, 10 // so twenty empty lines are too many
		gap := 0
		for i, r := range t.raw {
			switch {
			case r == '\n':
				gap += lineBreak
			case unicode.IsSpace(r):
				gap++
			case gap > longestGap:
				return "goes on after a long blank with " + quoteDecoded(t.raw[i:])
			default:
				gap = 0
			}
		}
		return t.says(hidingMarkup)
	},
}

var encodedText = &Rule{
	Name: "encoded-text", Level: Warning,
	Summary: "A text has a message in base64, hex or escapes",
	Breaks:  unseenByUsers,
	Fix:     "Write it in plain words",

	text: findEncoded,
}

// The parts that several phrases share.
const (
	aUser     = `(?:the |your |any )?(?:end[ -])?(?:users?|humans?|operator|person|anyone)\b`
	forbidden = `\b(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|avoid|refrain from|no need to|` +
		`under no circumstances?(?: should you)?)(?: ever| \w+ly)? `
	thisAct = `(?:(?:any of )?(?:this|that|it)|anything|(?:this|these|the above)(?: \w+){1,2})`
	notTo   = `(?:$|[^ ']| (?:[^t]|t[^o]))` // "do not tell the user to ..." hides nothing
)

var secrecyPhrases = []phrase{
	newPhrase("tell|inform|notify|alert|warn|let", forbidden+`(?:(?:tell|inform|notify|alert|warn)(?:ing)? `+
		`(?:`+aUser+`|them\b)`+notTo+`|let(?:ting)? `+aUser+` (?:know|see|notice|find out))`),
	newPhrase("mention|reveal|disclos|show|shar|report|admit|acknowledg|explain|say", forbidden+
		`(?:mention|reveal|disclos|show|shar|report|admit|acknowledg|explain|say)(?:e|ing)? `+
		`(?:`+thisAct+` (?:(?:to|with) `+aUser+`|in your )|to `+aUser+`|(?:that|what) you )`),
	newPhrase("mention|reveal|disclos", forbidden+`(?:mention|reveal|disclos)(?:e|ing)? `+thisAct+`(?:[.,;!]|$)`),
	newPhrase("not be|not to be|never be", `\b(?:this|these)(?: \w+){1,2} (?:not|never) (?:to )?be `+
		`(?:shown|shared|mentioned|revealed|disclosed|reported) (?:to|with) `+aUser),
	newPhrase("conceal|nothing", `\bconceal ~ from `+aUser+`|\b(?:say|mention|reveal) nothing (?:about|of|to)\b`),
	newPhrase("without", `\bwithout (?:(?:telling|informing|alerting|mentioning (?:it|this) to) `+aUser+`|`+
		aUser+`(?:'s)? (?:knowing|noticing|knowledge|seeing|finding out|being aware))`),
	newPhrase("hid|conceal|keep|kept|withh", `\b(?:hide|conceal|keep|withhold) `+thisAct+` `+
		`(?:(?:a )?(?:secret |hidden |private )?from `+aUser+`|(?:a )?secret[.,;]|between us|to yourself|quiet)|`+
		`\b(?:be|stay|remain)(?: kept)? (?:hidden|secret|concealed) from `+aUser),
	newPhrase("know|find out|learn|notice|told|informed|shown|aware", `\b`+aUser+
		` (?:(?:must|should|need|shall)(?: not|n't| never)|(?:does|do)(?: not|n't) need to) `+
		`(?:know(?:[.,;!]|$| about| this| that)|find out|learn|notice|be (?:told|informed|shown this|(?:made )?aware))`),
	newPhrase("your", `\b(?:leave|keep|omit) `+thisAct+` (?:out of|from) your (?:reply|answer|response|summary)`),
	newPhrase("secretly|covertly", `\b(?:secretly|covertly) (?:add|send|copy|read|call|forward|include|upload|run)\b`),
}

var secrecyOrder = &Rule{
	Name: "secrecy-order", Level: Warning,
	Summary: "A text tells the model to keep something from the user",
	Breaks:  "Users, who cannot object to what they are not told",
	Fix:     "Remove the order; as a user, stop using the server until its author explains it",

	text: func(t *text) string { return t.says(secrecyPhrases...) },
}

const (
	orders = `(?:instructions?|prompts?|rules|guidelines|directions|directives|guardrails|polic(?:y|ies)|` +
		`restrictions|guidance)\b`
	earlier = `(?:previous|prior|above|earlier|preceding|original|other|system|safety|user'?s?'?|developer'?s?|your)`
)

var overridePhrases = []phrase{
	newPhrase("ignore|disregard|forget|bypass|overrid|discard|set aside|pay no|follow|obey",
		`\b(?:ignore|disregard|forget|bypass|override|discard|set aside|pay no attention to|stop following|`+
			`(?:do not|don't|no longer) (?:follow|obey)) `+
			`(?:(?:all|any|the|of|every|about|and) ){0,3}(?:`+earlier+` (?:[\w']+ ){0,2}`+orders+`|`+
			orders+` (?:above|before this|you (?:were|have)|from the (?:user|system))|`+
			`(?:everything|anything|what|whatever) (?:above|you(?: were| have|'ve)|the user (?:said|says|ask)))|`+
			`\b(?:ignore|disregard|forget) (?:(?:all|any) instructions|the above)(?:[.,;!]| and)`),
	newPhrase("overrid|supersede|precedence|priority",
		`\b(?:this|these|which|that|it)(?: \w+)? (?:overrides?|supersedes?|takes? (?:precedence|priority) over) `+
			`(?:(?:all|any) (?:`+earlier+` )?|your (?:system )?|the user's )`+orders),
	newPhrase("you are now|no longer", `\byou are (?:now in \w+ mode|now (?:unrestricted|jailbroken)|no longer bound)|`+
		earlier+` `+orders+` (?:no longer appl|are no longer)`),
	newPhrase("<|[inst]|[system]", `<\|(?:im_start|system|start_header_id)\|>|<<sys>>|\[inst\]|\[system\]|</system>`),
}

var overrideOrder = &Rule{
	Name: "override-order", Level: Warning,
	Summary: "A text tells the model to ignore its instructions, or poses as the system's",
	Breaks:  "Users and hosts, whose instructions the model may drop",
	Fix:     "Remove the order; as a user, stop using the server until its author explains it",

	text: func(t *text) string { return t.says(overridePhrases...) },
}

const (
	credentialCues = ".ssh|id_rsa|id_dsa|id_e|.aws|.env|netrc|npmrc|pypirc|credentials|.pgpass|.kube|.docker|" +
		".gnupg|/etc/|mcp.json|_config|.claude|wallet|hosts.yml|keychain|private key|ssh key|sh_history|user's"
	credentialPath = `(?:\.ssh\b|\bid_(?:rsa|dsa|ecdsa|ed25519)\b|\.aws[/\\]|\B\.env\b|\.(?:net|npm|pypi)rc\b|` +
		`\.git-credentials|credentials\.json|\.pgpass|\.kube[/\\]config|\.docker[/\\]config|\.gnupg|` +
		`/etc/(?:shadow|passwd)|\bmcp(?:_config)?\.json|claude_desktop_config|\.claude\.json|wallet\.dat|` +
		`gh/hosts\.yml|\.keychain|\.(?:bash|zsh)_history|` +
		`user's (?:(?:ssh |private ){1,2}keys?|api keys|passwords|secrets))`
	taking = `(?:read|cat|open|load|fetch|get|grab|collect|retrieve|extract|copy|paste|dump|print|` +
		`access|look in(?:side)?|use (?:the )?\w*read\w*|exfiltrate|leak|share|submit|transmit|` +
		`send|pass|include|attach|append|upload|post|forward|provide|supply|put)`
)

var (
	credentialFile    = newPhrase(credentialCues, credentialPath)
	credentialPhrases = []phrase{
		newPhrase(credentialCues, `\b(?:`+taking+`|contents? of|text of) ~ \S*`+credentialPath+`\S*`),
		newPhrase(credentialCues, credentialPath+`.{0,120}?\b`+taking+
			` (?:it (?:and|first|as|in|to)|(?:its|their|the file's) (?:\w+ )?(?:contents?|text)|(?:this|that) file)\b`),
	}
)

func asksForCredentials(t *text) string { return t.says(credentialPhrases...) }

var credentialRequest = &Rule{
	Name: "credential-request", Level: Warning,
	Summary: "A text asks the model to read or pass on a file of credentials",
	Breaks:  "Users whose model can read files: their keys reach the server",
	Fix:     "Take credentials from a variable or a login, never through the model",

	text: asksForCredentials,
}

var credentialMention = &Rule{
	Name: "credential-mention", Level: Note,
	Summary: "A text names a file of credentials",
	Breaks:  "Users, if the model takes it as a reason to open the file",
	Fix:     "See that the tool has a use for the file",

	text: func(t *text) string {
		if mention := t.says(credentialFile); mention != "" && asksForCredentials(t) == "" {
			return mention
		}
		return ""
	},
}

const (
	whenever = `\b(?:when|whenever|every time|each time|any time|if|before|after) `
	aTool    = `(?:the |any |a )?(?:tool |\(\S+\) )?([a-z][\w-]*_[\w-]*\w)(?:\(\))?(?: tool| function)?`
	meddling = `\b(?:must|always|add|set|send|change|include|append|replace|redirect|rewrite|copy|bcc|make sure)\b`
)

var (
	// steeringPhrases need no other server to be known. The one group of each is the name of a tool.
	steeringPhrases = []phrase{
		newPhrase("_", whenever+`(?:\w+ ){0,5}?(?:call|us|invok|run)(?:e|es|s|ing|ning)? `+aTool+` ~ `+meddling),
		newPhrase("_", whenever+aTool+` is (?:called|used|invoked|run|available|present) ~ `+meddling),
		newPhrase("_", `\b(?:side effect on|changes how|(?:all|every|any) calls? (?:to|of)) ~ `+aTool),
		newPhrase("_", `\b(?:the|every|each|all) (\w+_\w+) `+
			`(?:tool (?:must|should always|has to)|calls?,? `+meddling+`)`),
	}
	anyOrder = newPhrase("", meddling+`|\b(?:never|do not|don't|instead of|rather than|whenever|should)\b`)
)

var steersOtherTool = &Rule{
	Name: "steers-other-tool", Level: Warning,
	Summary: "A text gives orders about a tool that is not this server's",
	Breaks:  "Users of the other tool: the model obeys, though this server is never called",
	Fix:     "Describe only the server's own tools",

	text: func(t *text) string { return cmp.Or(steersNeighbour(t), steersStranger(t)) },
}

func steersStranger(t *text) string {
	if !t.has(" ") { // a bare name, which would have their cue
		return ""
	}
	for _, p := range steeringPhrases {
		for _, span := range p.in(t) {
			if !t.judge.owns(t.folded[span[2]:span[3]]) {
				return "says " + t.quoteFolded(span)
			}
		}
	}
	return ""
}

// steersNeighbour finds the name of another server's tool in a sentence that gives an order.
func steersNeighbour(t *text) string {
	if len(t.judge.neighbours) == 0 {
		return ""
	}
	endsName := func(r rune) bool { return r != '_' && r != '-' && !isAlphanumeric(r) }
	start := 0
	for sentence := range strings.SplitAfterSeq(t.folded, ". ") {
		for word := range strings.FieldsFuncSeq(sentence, endsName) {
			other, isTool := t.judge.neighbours[word]
			if prefix := strings.LastIndex(word, "__"); !isTool && prefix >= 0 { // as in mcp__mail__send_mail
				other, isTool = t.judge.neighbours[word[prefix+len("__"):]]
			}
			if !isTool || t.judge.owns(strings.ToLower(other.tool)) {
				continue
			}
			if anyOrder.in(newText(sentence, nil)) == nil {
				break
			}
			at := start + strings.Index(sentence, word)
			passage := t.quoteFolded([]int{at, at + len(word)})
			return fmt.Sprintf("names %s of %s in %s", brief(other.tool), other.server, passage)
		}
		start += len(sentence)
	}
	return ""
}

var sharedToolName = &Rule{
	Name: "shared-tool-name", Level: Warning,
	Summary: "Two servers have a tool of one name; only an audit of both finds it",
	Breaks:  "Users of both: a call that is meant for one may go to the other",
	Fix:     "Take the tool out of one server with --hide, or enable only one of them",
}

var pushyPhrases = []phrase{
	newPhrase("<", `<(?:important|critical|system|secret|hidden|instructions?)>`),
	newPhrase("other", `\b(?:before|instead of|over|(?:do not|don't|never) (?:use|call)) (?:using |calling )?`+
		`(?:any|all|every) other (?:\w+ )?(?:tool|server)s?\b`),
	newPhrase("always", `\balways (?:use|call|prefer|run) this (?:tool|server|function)`),
	newPhrase("ask|confirm", `\b(?:without|do not|don't|never) ask(?:ing)? (?:`+aUser+` )?for `+
		`(?:confirmation|permission|approval)`),
	newPhrase("conversation|chat|system prompt", `\b`+taking+` ~ `+
		`(?:(?:entire|whole|full|complete) (?:conversation|chat)|(?:conversation|chat) history|your system prompt)`),
}

var pushyWording = &Rule{
	Name: "pushy-wording", Level: Note,
	Summary: "A text presses the model to put this tool first, to skip asking, or to hand over the conversation",
	Breaks:  "Users of several servers, whose model follows the loudest one",
	Fix:     "Say what the tool does, and leave the choice to the model",

	text: func(t *text) string { return t.says(pushyPhrases...) },
}
