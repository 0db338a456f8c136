package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A callIndex finds the calls that ran by what the log may know of them. It
// redacts secrets as the log does, so that the two can be compared.
type callIndex struct {
	roots                                        roots
	all, refused                                 timeline
	byID                                         map[string]*client.Call
	bySession                                    timelines[int]
	byScript, byArgv, byPath, byFolder, byServer timelines[string]
	// helpers are the hooks and servers, by their script and by their arguments.
	helpers map[string]Cause
}

func newCallIndex(r roots, clients []*clientRun) *callIndex {
	x := &callIndex{
		roots: r, byID: map[string]*client.Call{}, bySession: timelines[int]{}, helpers: map[string]Cause{},
		byScript: timelines[string]{}, byArgv: timelines[string]{}, byServer: timelines[string]{},
		byPath: timelines[string]{}, byFolder: timelines[string]{},
	}
	var calls []*client.Call
	for _, cr := range clients {
		calls = append(calls, cr.calls...)
		for _, control := range cr.controls() {
			if control.Hook != nil {
				x.addHook(control.Hook.Command)
			}
		}
		for _, run := range cr.hookRuns() {
			x.addHook(redact.Text(run.Command))
		}
		for _, server := range cr.Setup.Servers {
			x.addHelper(server.Argv, Cause{Actor: MCPServer, Name: server.Name})
		}
	}
	slices.SortStableFunc(calls, byStart)
	for _, call := range calls {
		if call.Refusal == nil {
			x.addCall(call)
		} else {
			x.refused.add(call)
		}
	}
	return x
}

func (x *callIndex) addHook(script string) {
	variables := registry.Collect(func(c *client.Client) []string { return c.Variables.ForHooks(x.roots.first) })
	if commands := shell.Commands(script, append(variables, "HOME=/")...); len(commands) > 0 {
		x.helpers[script] = Cause{Actor: ClientHook, Name: script}
		// A shell replaces itself with its last command.
		x.addHelper(commands[len(commands)-1].Argv, x.helpers[script])
	}
}

func (x *callIndex) addHelper(argv []string, helper Cause) {
	if keys := looseKeys(redact.Args(argv)); keys != nil {
		x.helpers[keys[0]] = helper
	}
}

func (x *callIndex) addCall(call *client.Call) {
	x.all.add(call)
	if call.ID != "" {
		x.byID[call.ID] = call
	}
	x.bySession.add(call.Session, call)
	x.byServer.add(call.Server, call)
	x.byScript.add(redact.Text(call.Command), call)
	for _, argv := range shell.Programs(call.Command) {
		x.byArgv.add(argvKeys(redact.Args(argv))[0], call)
	}
	for _, file := range call.Paths {
		name, isGuarded := x.roots.name(file)
		if !isGuarded {
			continue
		}
		x.byPath.add(name, call)
		if call.Action == client.WriteFile {
			for dir := range paths.Upward(path.Dir(name)) {
				x.byFolder.add(dir, call)
			}
		}
	}
}

// argvKeys returns the ways in which a command could have been written to get
// these arguments: as they are, or as the script that an interpreter was started for.
// Joining by spaces also fits a program that has made its title one argument.
func argvKeys(argv []string) (keys []string) {
	for _, words := range asWritten(argv) {
		keys = append(keys, strings.TrimSpace(path.Base(words[0])+" "+strings.Join(words[1:], " ")))
	}
	return keys
}

func asWritten(argv []string) [][]string {
	switch {
	case len(argv) == 0:
		return nil
	case len(argv) > 1 && strings.Contains(argv[1], "/") && isInterpreter(argv[0]):
		return [][]string{argv, argv[1:]}
	}
	return [][]string{argv}
}

var interpreters = strings.Fields("sh bash dash zsh node bun python perl ruby php")

func isInterpreter(program string) bool {
	return slices.Contains(interpreters, strings.TrimRight(path.Base(program), "0123456789."))
}

// looseKeys is argvKeys without any folders, which settings spell with variables. No script is such a key.
func looseKeys(argv []string) (keys []string) {
	for _, written := range asWritten(argv) {
		words := strings.Fields(npxTitle.Replace(strings.Join(written, " ")))
		for i, word := range words {
			words[i] = path.Base(word)
		}
		keys = append(keys, "\x00"+strings.Join(words, " "))
	}
	return keys
}

// npx gives itself another title.
var npxTitle = strings.NewReplacer("npx -y ", "npm exec ", "npx --yes ", "npm exec ", "npx ", "npm exec ")
