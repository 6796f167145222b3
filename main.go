// Mcpry is a client for the Model Context Protocol.
package main

import (
	"os"

	"mcpry/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
