package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A callIndex finds the calls that ran by what the log may know of them. It
// masks secrets as the log does, so that the two can be compared.
type callIndex struct {
	sides                                        []*side
	all                                          *timeline
	byID                                         map[string]*client.Call
	bySession                                    timelines[int]
	byScript, byArgv, byPath, byFolder, byServer timelines[string]
	// helpers are the hooks and servers, by their script and by their arguments.
	helpers map[string]Cause
	damaged bool
}

func newCallIndex(header audit.Header, sides []*side) *callIndex {
	x := &callIndex{
		sides: sides, all: &timeline{}, byID: map[string]*client.Call{}, bySession: timelines[int]{}, helpers: map[string]Cause{},
		byScript: timelines[string]{}, byArgv: timelines[string]{}, byPath: timelines[string]{}, byFolder: timelines[string]{}, byServer: timelines[string]{},
	}
	var calls []*client.Call
	for _, s := range sides {
		calls, x.damaged = append(calls, s.calls...), x.damaged || s.damaged()
		for _, control := range s.controls() {
			if control.Hook != nil {
				x.addHook(header, control.Hook.Command)
			}
		}
		for _, run := range s.hookRuns() {
			x.addHook(header, redact.Mask(run.Command))
		}
		for _, server := range s.Setup.Servers {
			x.addHelper(server.Argv, Cause{Actor: MCPServer, Name: server.Name})
		}
	}
	slices.SortStableFunc(calls, byStart)
	for _, call := range calls {
		if call.Refusal == nil {
			x.addCall(header, call)
		}
	}
	return x
}

func byStart(a, b *client.Call) int { return a.Start.Compare(b.Start) }

func (x *callIndex) addHook(header audit.Header, script string) {
	variables := registry.Collect(func(c *client.Client) []string { return c.Variables.ForHooks(header.Mountpoint) })
	if commands := shell.Commands(script, append(variables, "HOME=/")...); len(commands) > 0 {
		x.helpers[script] = Cause{Actor: ClientHook, Name: script}
		// A shell replaces itself with its last command.
		x.addHelper(commands[len(commands)-1].Argv, x.helpers[script])
	}
}

func (x *callIndex) addHelper(argv []string, helper Cause) {
	if keys := looseKeys(redact.MaskArgs(argv)); keys != nil {
		x.helpers[keys[0]] = helper
	}
}

func (x *callIndex) addCall(header audit.Header, call *client.Call) {
	x.all.add(call)
	if call.ID != "" {
		x.byID[call.ID] = call
	}
	x.bySession.add(call.Session, call)
	x.byServer.add(call.Server, call)
	x.byScript.add(redact.Mask(call.Command), call)
	for _, argv := range shell.Programs(call.Command) {
		x.byArgv.add(argvKeys(redact.MaskArgs(argv))[0], call)
	}
	for _, file := range call.Paths {
		rel, inside := relative(header, file)
		if !inside {
			continue
		}
		x.byPath.add(rel, call)
		for dir := path.Dir(rel); dir != "." && call.Action == client.WriteFile; dir = path.Dir(dir) {
			x.byFolder.add(dir, call)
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
	case len(argv) > 1 && strings.Contains(argv[1], "/") && isInterpreter(path.Base(argv[0])):
		return [][]string{argv, argv[1:]}
	}
	return [][]string{argv}
}

func isInterpreter(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "node", "bun", "python", "perl", "ruby", "php"}, strings.TrimRight(name, "0123456789."))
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
