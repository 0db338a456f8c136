//go:build manual

package main

import (
	"log"
	"os"

	"github.com/spf13/cobra/doc"
)

// With this tag, the program only writes its man pages, to the folder that its argument
// names. That keeps the Markdown converter out of the real one.
func init() {
	root := rootCommand()
	root.DisableAutoGenTag = true
	header := &doc.GenManHeader{Source: "roguard " + version(commit, state, ""), Manual: "User Commands"}
	if err := doc.GenManTree(root, header, os.Args[1]); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
