// Manual writes the man pages and shell completions of a release into a folder.
// It is a program of its own so that mcpry does not carry a man page writer.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"mcpry/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual FOLDER")
	}
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := cli.Commands()
	root.DisableAutoGenTag = true
	escapeHelp(root)
	if err := errors.Join(
		os.MkdirAll(man, 0o755),
		os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Source: "mcpry", Manual: "mcpry manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "mcpry.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_mcpry")),
		root.GenFishCompletionFile(filepath.Join(completions, "mcpry.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "mcpry.ps1")),
	); err != nil {
		log.Fatal(err)
	}
}

// escapeHelp keeps help as it is written. The page writer reads it as Markdown,
// which would drop <server> and join the lines of a table.
func escapeHelp(cmd *cobra.Command) {
	cmd.Use = strings.NewReplacer("<", `\<`, ">", `\>`).Replace(cmd.Use)
	if cmd.Long != "" {
		cmd.Long = "```\n" + cmd.Long + "\n```"
	}
	for _, child := range cmd.Commands() {
		escapeHelp(child)
	}
}
