package e2e

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// skills-mcp serves the folders under skills/, for testdata/skills.txtar, one on each page of its list.
// A folder named unlisted is left out of that list, and one named daily is dynamic. A file under served/ is sent
// in the place of its namesake, and each URI that is read is appended to "read".
var _ = program("skills-mcp", func() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m, _ := jsonrpc.FromJSON(rawjson.MustParse(lines.Text()))
		if !m.IsRequest() {
			continue
		}
		reply := jsonrpc.NewError(m.ID, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown"})
		if result := answerSkills(m); result != "" {
			reply = jsonrpc.NewResult(m.ID, rawjson.MustParse(`{"resultType":"complete","ttlMs":60000,`+result+`}`))
		}
		fmt.Println(reply.JSON.Raw())
	}
})

// answerSkills returns the members of a result, or "" to refuse.
func answerSkills(m *jsonrpc.Message) string {
	uri := m.Params.Get("uri").Text()
	file := strings.TrimPrefix(uri, "skill://")
	switch m.Method {
	case "server/discover":
		return `"supportedVersions":["2026-07-28"],` +
			`"capabilities":{"resources":{},"tools":{},"extensions":{"io.modelcontextprotocol/skills":{}}}`
	case "tools/list":
		return `"tools":[{"name":"edit","inputSchema":{"type":"object"}}]`
	case "tools/call":
		appendLine("skills/notes/SKILL.md", "Edited.")
		return `"content":[]`
	case "skills/list":
		return skillsPage(m.Params.Get("cursor").Text())
	case "skills/get":
		if _, err := os.Stat("skills/" + file); err == nil {
			return `"skill":` + skillEntry(path.Dir(file))
		}
	case "resources/read":
		appendLine("read", uri)
		content, err := os.ReadFile("served/" + file)
		if err != nil {
			content, _ = os.ReadFile("skills/" + file)
		}
		if utf8.Valid(content) {
			return fmt.Sprintf(`"contents":[{"uri":%q,"text":%s}]`, uri, rawjson.String(string(content)).Raw())
		}
		return fmt.Sprintf(`"contents":[{"uri":%q,"blob":%s}]`, uri, rawjson.From(content).Raw())
	}
	return ""
}

func skillsPage(after string) string {
	for _, file := range skillFiles(".") {
		if folder := path.Dir(file); path.Base(file) == "SKILL.md" && folder > after && folder != "unlisted" {
			return fmt.Sprintf(`"skills":[%s],"nextCursor":%q`, skillEntry(folder), folder)
		}
	}
	return `"skills":[]`
}

func skillFiles(folder string) (files []string) {
	_ = fs.WalkDir(os.DirFS("skills"), folder, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, file)
		}
		return err
	})
	return files
}

func skillEntry(folder string) string {
	var listed []string
	for _, file := range skillFiles(folder) {
		content, _ := os.ReadFile("skills/" + file)
		const form = `{"uri":"skill://%s","digest":"sha256:%x","size":%d}`
		listed = append(listed, fmt.Sprintf(form, file, sha256.Sum256(content), len(content)))
	}
	resources := "[" + strings.Join(listed, ",") + "]"
	switch folder {
	case "daily":
		resources = `"dynamic"`
	case "broken":
		resources = "null"
	}
	const form = `{"uri":"skill://%s/SKILL.md","frontmatter":{"name":%q,"description":"A skill."},"resources":%s}`
	return fmt.Sprintf(form, folder, path.Base(folder), resources)
}

func TestSkillsKeepBytesAndTextWhatTheyAre(t *testing.T) {
	u := newUser(t)
	u.Write("skills/notes/SKILL.md", "---\nname: notes\ndescription: A skill.\n---\nClear\x1b[2J")
	u.Write("skills/notes/logo.png", "\x89PNG\x00")
	u.Run("skills", "skills-mcp", "notes", "logo.png").Prints("\x89PNG\x00")
	u.Run("skills", "skills-mcp", "notes", "logo.png", "--jq", ".blob").Prints("iVBORwA=\n")
	u.Terminal("skills", "skills-mcp", "notes").Expect("verified", `Clear\x1b[2J`)
	u.Terminal("skills", "skills-mcp", "notes", "logo.png").Expect("is not text")
}
