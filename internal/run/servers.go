package run

import (
	"fmt"
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/lists"
)

// This file gives the MCP servers what they need to start. The policy protects their scripts, and allows their logs.

// servers returns those of each client that argv may start.
func (r *run) servers(argv []string) (all []client.ServerNeeds) {
	expected := r.evidence.States()
	for _, c := range r.config.Policy.Clients() {
		if !isPlain(argv) && slices.Contains(expected, c.State) {
			all = append(all, c.Servers...)
		}
	}
	return all
}

// provideForServers is for when spec says which variables are withheld.
func (c *Command) provideForServers(spec *sandbox.Spec, argv []string) {
	servers := c.servers(argv)
	for _, isUsers := range []bool{true, false} {
		for _, server := range servers {
			if server.IsUsers == isUsers {
				c.passVariables(spec, server)
			}
		}
	}
}

func (c *Command) passVariables(spec *sandbox.Spec, server client.ServerNeeds) {
	for _, name := range server.Variables {
		switch {
		case !slices.Contains(spec.Withheld, name):
		case server.IsUsers:
			spec.Withheld = lists.Without(spec.Withheld, func(other string) bool { return other == name })
			c.note(fmt.Sprintf("%s is passed for your MCP server %s, so the agent's commands may see it too",
				name, escape.Inert(server.Name)))
		default:
			c.note(fmt.Sprintf("the project's MCP server %s asks for %s, which is withheld; "+
				"if you trust the server, give --pass-env %[2]s", escape.Inert(server.Name), name))
		}
	}
}

// launchersCaches returns those through which the servers are started, whichever presets are in force.
func (r *run) launchersCaches(argv []string) (states []sandbox.State) {
	var programs []string
	for _, server := range r.servers(argv) {
		programs = append(programs, server.Programs...)
	}
	for _, folder := range r.config.Policy.CachesOf(programs) {
		states = append(states, sandbox.State{Path: folder})
	}
	return states
}
