package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/skill"
	"mcpry/internal/rawjson"
)

// SkillFile is a file that agrees with its skill's entry.
type SkillFile struct {
	Skill   skill.Skill
	File    skill.File
	Content []byte
}

// Skills returns the entries that the server lists, valid or not. It reads none of their files.
func (s *Session) Skills(ctx context.Context) ([]mcp.Item, error) {
	c, err := s.skillClient(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := c.List(ctx, skill.List)
	return entries, withData(err)
}

// ReadSkill reads one file of a skill, and fails unless it agrees with the entry. The skill is given by its name,
// or by its URI, which also finds one that is not listed.
func (s *Session) ReadSkill(ctx context.Context, name, path string) (SkillFile, error) {
	c, err := s.skillClient(ctx)
	if err != nil {
		return SkillFile{}, err
	}
	if strings.Contains(name, ":") {
		uri := strings.TrimSuffix(strings.TrimSuffix(name, "/"+skill.MainFile), "/") + "/" + skill.MainFile
		entry, err := getSkill(ctx, c, uri)
		if err != nil {
			return SkillFile{}, err
		}
		return readSkillFile(ctx, c, entry, path)
	}
	entry, err := findSkill(ctx, c, name)
	if err != nil {
		return SkillFile{}, err
	}
	file, err := readSkillFile(ctx, c, entry, path)
	if err == nil {
		return file, nil
	}
	// The listing may be older than the skill.
	current, getErr := getSkill(ctx, c, entry.Get("uri").Text())
	if getErr != nil || current.Equal(entry) {
		return file, err
	}
	return readSkillFile(ctx, c, current, path)
}

func (s *Session) skillClient(ctx context.Context) (*client.Client, error) {
	c, err := s.Client(ctx)
	if err == nil && !c.Server().Supports("extensions", skill.Extension) {
		return nil, fault.Usage.Errorf("%s %w skills", c.Label(), client.ErrUnsupported).
			WithHint("it does not declare the extension %s on revision %s; --protocol chooses another revision",
				skill.Extension, c.Server().Revision)
	}
	return c, err
}

func findSkill(ctx context.Context, c *client.Client, name string) (rawjson.Value, error) {
	entries, err := c.List(ctx, skill.List)
	if err != nil {
		return rawjson.Value{}, withData(err)
	}
	var named []mcp.Item
	var names []string
	for _, entry := range entries {
		listed, _ := skill.Parse(entry.JSON) // an invalid one is refused when it is read
		names = append(names, listed.Name)
		if listed.IsNamed(name) {
			named = append(named, entry)
		}
	}
	switch len(named) {
	case 0:
		return rawjson.Value{}, fault.Usage.Errorf("%s lists no skill %q", c.Label(), name).
			WithDetails("a skill that is not listed is found by its URI").
			WithHint("%s", suggest.Hint(name, names))
	case 1:
		return named[0].JSON, nil
	}
	const shown = 10
	return rawjson.Value{}, fault.Usage.Errorf("%d skills are named %s", len(named), name).
		WithDetails(mcp.IDs(named[:min(shown, len(named))])...).
		WithHint("give the URI of one")
}

func getSkill(ctx context.Context, c *client.Client, uri string) (rawjson.Value, error) {
	result, err := c.Request(ctx, skill.MethodGet, rawjson.Object(rawjson.Field("uri", rawjson.String(uri))))
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		return rawjson.Value{}, fault.Usage.Errorf("%s has no skill at %s: %w", c.Label(), uri, err).
			WithHint("leave the name out to list its skills")
	}
	if err == nil && result.Get("skill", "uri").Text() != uri {
		err = fault.Failed.Errorf("%s was asked for the skill %s, and answered with another", c.Label(), uri).
			WithHint("see the exchange with --trace")
	}
	return result.Get("skill"), withData(err)
}

func readSkillFile(ctx context.Context, c *client.Client, entry rawjson.Value, path string) (SkillFile, error) {
	const hint = "the server's author must correct the skill or its entry"
	found, err := skill.Parse(entry)
	if err != nil {
		return SkillFile{}, fault.Failed.Errorf("the skill %s is invalid: %w", found.URI, err).WithHint(hint)
	}
	file, isListed := found.Locate(path)
	if !isListed {
		var paths []string
		for _, file := range found.Files {
			paths = append(paths, file.Path)
		}
		return SkillFile{}, fault.Usage.Errorf("the skill %s has no file %q", found.Name, path).
			WithHint("%s", suggest.Hint(path, paths))
	}
	result, err := c.ReadResource(ctx, file.URI)
	if err != nil {
		return SkillFile{}, withData(err)
	}
	content, err := contentAt(file.URI, result.Contents())
	if err == nil {
		err = found.Verify(file, content)
	}
	if err != nil {
		return SkillFile{}, fault.Failed.Errorf("%s failed verification: %w", file.URI, err).WithHint(hint)
	}
	return SkillFile{found, file, content}, nil
}

func contentAt(uri string, contents []mcp.Content) ([]byte, error) {
	i := slices.IndexFunc(contents, func(c mcp.Content) bool { return c.URI == uri || len(contents) == 1 })
	if i < 0 || !contents[i].IsText() && !contents[i].IsBinary() {
		return nil, errors.New("the server sent no content for it")
	}
	return contents[i].Bytes()
}
