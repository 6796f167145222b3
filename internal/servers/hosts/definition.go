package hosts

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/rawjson"
)

// Definition says how to start or reach a server. It has a Command, a URL or Members.
// Approvals hold a digest of its JSON, so a new field must be omitted when empty.
type Definition struct {
	Command  []Text          `json:"command,omitempty"` // the program, then its arguments
	Env      map[string]Text `json:"env,omitzero"`
	EnvFiles []Text          `json:"envFiles,omitempty"`
	Cwd      Text            `json:"cwd,omitempty"`
	Keep     bool            `json:"keep,omitzero"` // one process serves all; only mcpry's own list can say so

	URL     Text            `json:"url,omitempty"`
	Headers map[string]Text `json:"headers,omitzero"`
	SSE     bool            `json:"sse,omitzero"`

	Members []string `json:"members,omitempty"` // of a group, each as it would be typed

	OAuth OAuth `json:"oauth,omitzero"`

	Tools    filter.Rules `json:"tools,omitzero"`
	Timeouts Timeouts     `json:"-"` // which give a server nothing, and so need no approval
}

// Timeouts are those that an entry sets. Zero means that it sets none.
type Timeouts struct{ Request, Start, Idle time.Duration }

func (d Definition) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(rawjson.From(d).Raw())))
}

// Map returns a copy in which each reference is replaced.
func (d Definition) Map(replace func(Part) Part) Definition {
	text := func(old Text) (t Text) {
		for _, part := range old {
			if part.Kind != Literal {
				part = replace(part)
			}
			t = t.with(part)
		}
		return t
	}
	list := func(old []Text) (texts []Text) {
		for _, t := range old {
			texts = append(texts, text(t))
		}
		return texts
	}
	settings := func(old map[string]Text) map[string]Text {
		texts := map[string]Text{}
		for name, t := range old {
			texts[name] = text(t)
		}
		return texts
	}
	d.Command, d.EnvFiles = list(d.Command), list(d.EnvFiles)
	d.Env, d.Headers = settings(d.Env), settings(d.Headers)
	for _, field := range []*Text{&d.Cwd, &d.URL, &d.OAuth.ClientID, &d.OAuth.ClientSecret, &d.OAuth.RedirectURI} {
		*field = text(*field)
	}
	return d
}

// Variables returns the settings by which a host passes on each variable that the definition reads.
func (d Definition) Variables() (env map[string]Text) {
	d.Map(func(part Part) Part {
		if part.Kind == Variable && !part.IsLikelyText() {
			set(&env, part.Value, Text{part})
		}
		return part
	})
	return env
}

func sortedNames(settings map[string]Text) []string { return slices.Sorted(maps.Keys(settings)) }

// get returns the first of these fields that is set, in any letter case.
func get(object rawjson.Value, names ...string) rawjson.Value {
	members := object.Members()
	for _, name := range names {
		for _, member := range slices.Backward(members) {
			if strings.EqualFold(member.Name, name) && member.Value.IsSet() {
				return member.Value
			}
		}
	}
	return rawjson.Value{}
}

// fields reads one entry in any host's spelling, and keeps its first fault.
type fields struct {
	reader
	err error
}

func (f *fields) fail(format string, args ...any) {
	f.err = cmp.Or(f.err, fmt.Errorf(format, args...))
}

var errInHost = errors.New("an extension of its host supplies the command, which is not in this file")

func (r reader) definition(entry rawjson.Value) (Definition, error) {
	if !entry.IsObject() {
		return Definition{}, errors.New("it is not an object")
	}
	if !utf8.ValidString(entry.Raw()) {
		return Definition{}, errors.New("it is not UTF-8 text")
	}
	f := &fields{reader: r}
	server := entry
	isFlat := get(entry, "command", "url").IsSet()
	if inner := get(entry, "transport"); inner.IsObject() && !isFlat {
		server = inner
	}
	transport := strings.ToLower(get(server, "type", "transportType", "transport").Text())
	command := get(server, "command", "cmd")
	address := get(server, "httpUrl", "url", "serverUrl", "uri")
	hasCommand := command.Text() != ""
	var d Definition
	switch {
	case r.host.Name == ownHost && get(server, "members").Len() > 0:
		d.Members = get(server, "members").Texts()
	case transport == "ws" || transport == "websocket":
		f.fail("mcpry does not speak WebSocket")
	case hasCommand && (address.Text() == "" || transport == "stdio" || transport == "local"):
		d = f.local(server, command)
	case hasCommand && transport == "":
		f.fail(`it has both a "command" and a "url", and no "type" to choose by`)
	case address.Text() != "":
		d = f.remote(server, address)
		d.SSE = transport == "sse"
	case get(entry, "settings").Exists() || get(entry, "source").Text() == "extension": // Zed's
		return d, errInHost
	default:
		f.fail(`it has no "command" and no "url"`)
	}
	d.Tools = f.tools(entry)
	d.Timeouts = f.timeouts(entry)
	if keep := get(entry, "keep"); keep.IsSet() && r.host.Name == ownHost {
		d.Keep = keep.Bool()
		if keep.Raw() != "false" && (!d.Keep || d.Command == nil) {
			f.fail(`its "keep" must be true or false, and is only for a "command"`)
		}
	}
	return d, f.err
}

func (f *fields) local(entry, command rawjson.Value) Definition {
	if command.IsObject() { // Zed's older form
		entry, command = command, get(command, "path")
	}
	if f.notation.has(remoteOnly) {
		f.notation = 0
	}
	d := Definition{
		Command:  f.texts("command", command),
		Cwd:      f.text("cwd", get(entry, "cwd")),
		EnvFiles: f.texts("envFile", get(entry, "envFile")),
	}
	if len(d.Command) == 0 || len(d.Command[0]) == 0 {
		f.fail(`its "command" is empty`)
	}
	args := get(entry, "args")
	if args.IsSet() && !args.IsArray() {
		f.fail(`its "args" is not a list`)
	}
	d.Command = append(d.Command, f.texts("args", args)...)
	for variable := range get(entry, "env_vars").Items() {
		name := get(variable, "name").Or(variable).Text()
		set(&d.Env, name, optionalReference(name))
	}
	for _, name := range get(entry, "env_keys").Texts() {
		set(&d.Env, name, Reference(name))
	}
	for _, m := range f.members("env", get(entry, "env", "environment", "envs")) {
		set(&d.Env, m.Name, f.text("env", m.Value))
	}
	for name := range d.Env {
		if name == "" || strings.Contains(name, "=") {
			f.fail(`its "env" has a name that is empty or holds "="`)
		}
	}
	return d
}

func (f *fields) remote(entry, address rawjson.Value) Definition {
	if f.notation.has(remoteOnly) { // Goose, which takes the values from the entry first
		f.fixed = map[string]string{}
		for _, m := range f.members("envs", get(entry, "envs")) {
			f.fixed[m.Name] = m.Value.Text()
		}
	}
	d := Definition{URL: f.text("url", address), OAuth: f.oauth(entry)}
	for _, m := range f.members("headers", get(entry, "headers", "http_headers")) {
		set(&d.Headers, m.Name, f.text("headers", m.Value))
	}
	for _, m := range f.members("env_http_headers", get(entry, "env_http_headers")) {
		set(&d.Headers, m.Name, optionalReference(m.Value.Text()))
	}
	if name := get(entry, bearerField).Text(); name != "" {
		set(&d.Headers, "Authorization", bearer(name))
	}
	for name := range d.Headers {
		if !mcp.IsHeaderToken(name) {
			f.fail("the name of one of its headers is malformed")
		}
	}
	return d
}

func optionalReference(name string) Text {
	return Text{{Kind: Variable, Value: name, IfUnset: LeaveOut}}
}

// Codex's fields, which mcpry's own list has too, since they say their unit.
const (
	requestTimeoutField = "tool_timeout_sec"
	startTimeoutField   = "startup_timeout_sec"
)

// idleTimeoutField is that of a kept server.
const idleTimeoutField = "idle_timeout_sec"

func (f *fields) timeouts(entry rawjson.Value) Timeouts {
	timeout := get(entry, "timeout")
	plain := duration(timeout, f.host.style.timeoutUnit)
	if f.host.Name == claudeCode && plain < time.Second { // which it ignores
		plain = 0
	}
	return Timeouts{
		Request: cmp.Or(
			duration(get(entry, requestTimeoutField), time.Second),
			duration(get(timeout, "execution"), time.Millisecond),
			plain),
		Start: cmp.Or(
			duration(get(entry, startTimeoutField), time.Second),
			duration(get(entry, "startup_timeout_ms").Or(get(timeout, "startup")), time.Millisecond)),
		Idle: duration(get(entry, idleTimeoutField), time.Second),
	}
}

// duration returns zero for what is no number above zero.
func duration(value rawjson.Value, unit time.Duration) time.Duration {
	const longest = 365 * 24 * time.Hour
	if n, err := strconv.ParseFloat(value.Text(), 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(longest)))
	}
	return 0
}

const bearerField = "bearer_token_env_var"

func bearer(variable string) Text { return append(Plain("Bearer "), Reference(variable)...) }

func set(settings *map[string]Text, name string, value Text) {
	if *settings == nil {
		*settings = map[string]Text{}
	}
	(*settings)[name] = value
}

// text takes a number or a boolean as it is written, since people leave the quotes out.
func (f *fields) text(field string, value rawjson.Value) Text {
	if value.IsObject() || value.IsArray() {
		f.fail("its %q has an %s where text belongs", field, value.Kind())
	}
	return f.parse(value.Text())
}

// texts reads a list, or one value as a list of one.
func (f *fields) texts(field string, value rawjson.Value) []Text {
	if !value.IsArray() && value.Text() != "" {
		return []Text{f.text(field, value)}
	}
	var texts []Text
	for item := range value.Items() {
		if !item.IsSet() {
			f.fail("its %q has a null where text belongs", field)
		}
		texts = append(texts, f.text(field, item))
	}
	return texts
}

func (f *fields) members(field string, value rawjson.Value) []rawjson.Member {
	if value.IsSet() && !value.IsObject() {
		f.fail("its %q is not an object of names and values", field)
	}
	return those(value.Members(), func(m rawjson.Member) bool { return m.Value.IsSet() })
}
