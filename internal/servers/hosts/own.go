package hosts

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/pretty"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
)

// ownFile is mcpry's list of servers, the only one that it writes.
const ownFile = "servers.json"

func ownPath() string { return filepath.Join(namedFolder("MCPRY"), ownFile) }

// Add saves a server in mcpry's own list, and returns the list's path.
func Add(ctx context.Context, name string, d Definition, replace bool) (string, error) {
	entry, _ := hosts[0].entry(name, d)
	value, err := hujson.Parse(pretty.Pretty([]byte(entry.Raw())))
	if err != nil {
		return "", err
	}
	return editServers(ctx, func(servers *hujson.Object) error {
		switch at := lastNamed(servers, name); {
		case at < 0:
			appendMember(servers, name, value.Value)
		case replace:
			servers.Members[at].Value.Value = value.Value
		default:
			return fault.Usage.Errorf("mcpry already has a server named %s", name).WithHint("add --force to replace it")
		}
		return nil
	})
}

// Remove takes a server out of mcpry's own list, and returns the list's path.
func Remove(ctx context.Context, word string) (string, error) {
	name := strings.TrimPrefix(word, ownHost+":")
	return editServers(ctx, func(servers *hujson.Object) error {
		if lastNamed(servers, name) < 0 {
			return notOurs(word, servers)
		}
		for at := lastNamed(servers, name); at >= 0; at = lastNamed(servers, name) {
			// The comments around it may be about its neighbours.
			next := &servers.AfterExtra
			if at+1 < len(servers.Members) {
				next = &servers.Members[at+1].Name.BeforeExtra
			}
			member := servers.Members[at]
			if comments := slices.Concat(member.Name.BeforeExtra, member.Value.AfterExtra); !comments.IsStandard() {
				*next = slices.Concat(comments, *next)
			}
			servers.Members = slices.Delete(servers.Members, at, at+1)
		}
		return nil
	})
}

func notOurs(word string, servers *hujson.Object) error {
	err := fault.Usage.Errorf("mcpry's own list has no server named %q", word)
	if catalog, _ := Load(""); catalog != nil {
		if e, _ := catalog.Find(word); e != nil {
			return err.WithHint("it is in %s, and mcpry changes no other host's file", Abbreviate(e.File))
		}
	}
	var names []string
	for _, member := range servers.Members {
		names = append(names, memberName(member))
	}
	return err.WithHint("%s", cmp.Or(suggest.Hint(word, names), "the list is empty"))
}

// editServers works on the file's syntax tree, which keeps its comments.
func editServers(ctx context.Context, edit func(servers *hujson.Object) error) (string, error) {
	return update(ctx, ownFile, func(data []byte, doc document) ([]byte, error) {
		data = append(data, '\n') // which must end a comment
		if strings.TrimSpace(doc.text) == "" {
			data = fmt.Appendf(data, "{\n\"version\": %d\n}", formatVersion)
		}
		tree, err := hujson.Parse(data)
		root, isObject := tree.Value.(*hujson.Object)
		if err != nil || !isObject {
			return nil, fault.Usage.Errorf("cannot edit %s: %w", Abbreviate(doc.path), err)
		}
		at := -1
		for i, member := range root.Members {
			if strings.EqualFold(memberName(member), mcpServers) {
				at = i
			}
		}
		if at < 0 {
			at = len(root.Members)
			appendMember(root, mcpServers, &hujson.Object{})
		}
		servers, isObject := root.Members[at].Value.Value.(*hujson.Object)
		if !isObject {
			return nil, notASection("edit", doc.path, mcpServers)
		}
		if err := edit(servers); err != nil {
			return nil, err
		}
		tree.Format()
		return tree.Pack(), nil
	})
}

// appendMember adds a member below the comments that end an object.
func appendMember(object *hujson.Object, name string, value hujson.ValueTrimmed) {
	above := hujson.Extra("\n")
	if !object.AfterExtra.IsStandard() {
		above = object.AfterExtra
	}
	object.AfterExtra = hujson.Extra("\n")
	object.Members = append(object.Members, hujson.ObjectMember{
		Name: hujson.Value{BeforeExtra: above, Value: hujson.String(name)}, Value: hujson.Value{Value: value}})
}

func lastNamed(object *hujson.Object, name string) int {
	for at, member := range slices.Backward(object.Members) {
		if memberName(member) == name {
			return at
		}
	}
	return -1
}

func memberName(member hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal)
	return name.String()
}
