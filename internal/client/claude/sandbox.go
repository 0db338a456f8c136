package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

type sandboxSettings struct {
	Enabled    *bool    `json:"enabled"`
	Excluded   []string `json:"excludedCommands"`
	Filesystem struct {
		DenyWrite []string `json:"denyWrite"`
	} `json:"filesystem"`
}

func (b *builder) addSandbox() {
	by, ok := b.strongest(func(s source) bool { return s.Sandbox.Enabled != nil })
	if !ok || !*by.Sandbox.Enabled {
		return
	}
	// A user can open more folders to it at any time, so only what the settings close is sure to be closed.
	writes := client.AllBut{Open: []string{"/"}}
	var excluded commandRule
	for _, s := range b.loaded {
		writes.Closed = append(writes.Closed, b.readOnlyBinds(s)...)
		for _, pattern := range s.Sandbox.Excluded {
			excluded = append(excluded, compileCommand(pattern)...)
		}
	}
	b.Controls = append(b.Controls, client.Control{
		Kind: client.Sandbox, Text: "sandbox.enabled", Source: by.Origin, Writes: writes,
		// A stream does not say which commands were let out.
		Binds: func(call *client.Call) bool {
			isExcluded := func(c shell.Command) bool { return excluded.runs(c.Argv) }
			return call.Sandboxed && (excluded == nil || !slices.ContainsFunc(shell.Commands(call.Command), isExcluded))
		},
	})
}

// readOnlyBinds returns what s closes. A mount needs one path, so the sandbox
// passes over wildcards, and takes a bare name to be at the top.
func (b *builder) readOnlyBinds(s source) (closed []string) {
	bind := func(file string) {
		file = strings.TrimSuffix(file, "/**")
		if filepath.IsAbs(file) && !strings.ContainsAny(file, "*?[") {
			closed = append(closed, file)
		}
	}
	for _, text := range s.Permissions.Deny {
		r, ok := parseRule(text)
		if ok && r.tool == "Edit" && r.argument != "" && r.argument[0] != '!' && b.whyNoRules(s) == "" {
			if root, rest, _ := anchor(r.argument, s.Layer, b.layers); root != "" {
				bind(filepath.Join(root, rest))
			}
		}
	}
	for _, file := range s.Sandbox.Filesystem.DenyWrite {
		bind(b.absolute(s.Root, file))
	}
	return closed
}
