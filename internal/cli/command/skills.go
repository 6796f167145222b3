package command

import (
	"context"

	"mcpry/internal/cli/view"
	"mcpry/internal/mcp/skill"
	"mcpry/internal/session"
)

// Skills lists a server's skills, or shows a file of one.
var Skills = &Command{
	Name:    "skills",
	Args:    "[name [file]]",
	Summary: "List a server's skills, or show one after verifying it",
	Help: `With a skill's name or URI, it prints the skill's SKILL.md, or the file that you name.
It exits 1 if the size, digest or front matter is not what the server listed.
Only that one file is fetched, and nothing is run.`,
	Examples: []string{`skills server.py`, `skills server.py pdf-processing`,
		`skills server.py pdf-processing references/FORMS.md`},
	MaxArgs:  2,
	Traits:   Traits{Answered: true},
	Run:      runSkills,
	Complete: completeSkill,
}

func runSkills(ctx context.Context, env *Env, args []string, _ Options) (view.Result, error) {
	if len(args) == 0 {
		entries, err := env.Skills(ctx)
		if err != nil {
			return nil, err
		}
		return view.Skills(entries), nil
	}
	path := skill.MainFile
	if len(args) > 1 {
		path = args[1]
	}
	file, err := env.ReadSkill(ctx, args[0], path)
	if err != nil {
		return nil, err
	}
	return view.SkillFile{SkillFile: file, Server: env.Server.Label, Binary: !env.InREPL}, nil
}

func completeSkill(ctx context.Context, s *session.Session, args []string, typed string) []Candidate {
	entries, _ := s.Skills(ctx) // a command will report a failure better
	var candidates []Candidate
	for _, entry := range entries {
		switch listed, err := skill.Parse(entry.JSON); {
		case err != nil:
		case len(args) == 0:
			candidates = append(candidates, NewCandidate(listed.Name, listed.Description))
		case len(args) == 1 && listed.IsNamed(args[0]):
			for _, file := range listed.Files {
				candidates = append(candidates, NewCandidate(file.Path, ""))
			}
		}
	}
	return matching(typed, candidates)
}
