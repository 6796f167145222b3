package mcp

import (
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"strings"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// The headers of Streamable HTTP, in Go's canonical spelling.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderRevision    = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
)

const headerKeyword = "x-mcp-header"

// Subject returns the tool, prompt, resource or task that a request is about,
// as Mcp-Name carries it.
func Subject(method string, params rawjson.Value) string {
	switch method {
	case MethodCallTool, MethodGetPrompt:
		return params.Get("name").Text()
	case MethodReadResource:
		return params.Get("uri").Text()
	case MethodGetTask, MethodUpdateTask, MethodCancelTask:
		return params.Get("taskId").Text()
	}
	return ""
}

// MirroredHeaders yields the standard headers of a stateless request, before HeaderValue.
func MirroredHeaders(method string, params rawjson.Value) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		subject := Subject(method, params)
		if yield(HeaderRevision, string(RevisionOf(params))) && yield(HeaderMethod, method) && subject != "" {
			yield(HeaderName, subject)
		}
	}
}

const encodedPrefix, encodedSuffix = "=?base64?", "?="

// HeaderValue returns text as a header carries it: encoded wherever it would not arrive unchanged.
func HeaderValue(text string) string {
	plain := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		text == strings.TrimSpace(text) &&
		(!strings.HasPrefix(text, encodedPrefix) || !strings.HasSuffix(text, encodedSuffix))
	if plain {
		return text
	}
	return EncodedHeaderValue(text)
}

// EncodedHeaderValue returns text in base64 between sentinels.
func EncodedHeaderValue(text string) string {
	return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
}

// HeaderParam is a tool argument that is mirrored into a header.
type HeaderParam struct {
	Name string   // follows HeaderParamPrefix
	Path []string // leads to the value in the arguments
}

// HeaderParams finds a tool's x-mcp-header annotations. An error means that
// they break the rules, and then the tool may not be used over HTTP.
func (i Item) HeaderParams() ([]HeaderParam, error) {
	var found headerParams
	if err := found.collect(i.InputSchema(), nil, true); err != nil {
		return nil, err
	}
	return found, nil
}

type headerParams []HeaderParam

// collect walks a schema. It is reachable while only "properties" led to it.
func (found *headerParams) collect(node rawjson.Value, path []string, reachable bool) error {
	if !strings.Contains(node.Raw(), headerKeyword) {
		return nil
	}
	for item := range node.Items() {
		if err := found.collect(item, path, false); err != nil {
			return err
		}
	}
	for _, m := range node.Members() {
		var err error
		switch keyword := schema.KeywordNamed(m.Name); {
		case m.Name == headerKeyword:
			err = found.add(m.Value, node.Get("type"), path, reachable)
		case keyword.NamesSchemas():
			for _, named := range m.Value.Members() {
				if err == nil {
					err = found.collect(named.Value, append(path, named.Name), reachable && m.Name == "properties")
				}
			}
		case !keyword.HoldsData():
			err = found.collect(m.Value, path, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (found *headerParams) add(annotation, types rawjson.Value, path []string, reachable bool) error {
	name := annotation.Text()
	var problem string
	switch {
	case !reachable || len(path) == 0:
		problem = "is not on a property reached through \"properties\" alone"
	case !annotation.IsString() || !IsHeaderToken(name):
		problem = "is not a valid header name"
	case !isMirrorable(types):
		problem = "is on a property that is not a string, integer or boolean"
	case slices.ContainsFunc(*found, func(p HeaderParam) bool { return strings.EqualFold(p.Name, name) }):
		problem = "is used twice"
	default:
		*found = append(*found, HeaderParam{name, slices.Clone(path)})
		return nil
	}
	return fmt.Errorf("%s %s %s", headerKeyword, annotation.Raw(), problem)
}

func isMirrorable(types rawjson.Value) bool {
	names := []string{types.Text()}
	if types.IsArray() {
		names = slices.DeleteFunc(types.Texts(), func(name string) bool { return name == "null" })
	}
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return name != "string" && name != "integer" && name != "boolean"
	})
}

// IsHeaderToken reports whether name may name a header (RFC 9110, section 5.1).
func IsHeaderToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
