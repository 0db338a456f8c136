package toolchain

import (
	"slices"
	"testing"
)

// AddTool appends a row to the table for the length of a test.
func AddTool(t *testing.T, tool Tool) {
	before := tools
	t.Cleanup(func() { tools, known = before, newIndex(before) })
	tools = append(slices.Clip(tools), tool)
	known = newIndex(tools)
}

// Tools returns the table.
func Tools() []Tool { return tools }
