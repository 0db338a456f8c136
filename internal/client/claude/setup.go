package claude

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

type settings struct {
	Permissions struct {
		Deny         []string `json:"deny"`
		AddedFolders []string `json:"additionalDirectories,omitempty"`
	} `json:"permissions"`
	Hooks   client.HookTable `json:"hooks,omitempty"`
	Sandbox sandboxSettings  `json:"sandbox,omitzero"`

	DisableAllHooks  *bool `json:"disableAllHooks,omitempty"`
	ManagedHooksOnly bool  `json:"allowManagedHooksOnly,omitempty"`
	ManagedRulesOnly bool  `json:"allowManagedPermissionRulesOnly,omitempty"`
}

// A source is a layer of settings, decoded.
type source struct {
	client.Layer
	settings
}

func (s source) isManaged() bool { return strings.HasPrefix(s.File, managedPrefix) }

// A builder turns stored settings into a Setup.
type builder struct {
	client.Setup
	layers  client.Layers
	options options
	// loaded are the sources that the client uses, the strongest last.
	loaded []source
}

// Setup implements client.Controls.
func (controls) Setup(files []client.File) client.Setup { return newBuilder(files).Setup }

func newBuilder(files []client.File) *builder {
	b := &builder{}
	b.layers, b.Warnings = client.StoredLayers(files)
	sources := b.decode()
	for _, managed := range []bool{false, true} {
		for _, s := range sources {
			if s.isManaged() == managed && b.options.Skipped[s.File] == "" {
				b.loaded = append(b.loaded, s)
			}
		}
	}
	for _, s := range sources {
		b.add(b.denyRules(s), b.whyNoRules(s))
		b.add(b.hookControls(s), b.whyNoHooks(s))
	}
	if b.options.Tools != nil {
		b.Controls = append(b.Controls, onlyTools(b.options.Tools))
	}
	b.addSandbox()
	return b
}

func (b *builder) decode() (sources []source) {
	for _, layer := range b.layers.Sources {
		switch layer.File {
		case optionsFile:
			client.DecodeLayer(&b.Setup, layer, &b.options)
		case serversFile:
			client.DecodeLayer(&b.Setup, layer, &b.Servers)
		default:
			s := source{Layer: layer}
			if ok := client.DecodeLayer(&b.Setup, layer, &s.settings); ok {
				sources = append(sources, s)
			}
		}
	}
	return sources
}

// add takes controls that the client skips if there is a why.
func (b *builder) add(controls []client.Control, why string) {
	for _, control := range controls {
		if why != "" {
			control.Doubt = why
			if control.Hook == nil || control.Hook.Stage != client.OtherStage {
				b.Warn(fmt.Sprintf("the client skips each %s in %s: %s; remove that to have them apply",
					control.Kind, control.Source, why))
			}
		}
		// The client runs a hook once, however many files have it.
		if control.Hook == nil || !slices.ContainsFunc(b.Controls, func(c client.Control) bool {
			return c.Text == control.Text && c.Doubt == control.Doubt && control.Hook.Command != ""
		}) {
			b.Controls = append(b.Controls, control)
		}
	}
}

func (b *builder) whyNoRules(s source) string {
	if flag := b.options.Skipped[s.File]; flag != "" {
		return flag + " leaves the file out"
	}
	// Flags may still narrow what is allowed.
	by, ok := b.strongest(func(m source) bool { return m.isManaged() && m.ManagedRulesOnly })
	if ok && !s.isManaged() && s.Origin != "--disallowedTools" {
		return by.Origin + " sets allowManagedPermissionRulesOnly"
	}
	return ""
}

func (b *builder) whyNoHooks(s source) string {
	if flag := b.options.Skipped[s.File]; flag != "" {
		return flag + " leaves the file out"
	}
	isOverridden := func(o source) bool {
		isProjects := settingSources[o.File] == "project" || settingSources[o.File] == "local"
		return b.options.Wired && *o.DisableAllHooks && isProjects
	}
	by, ok := b.strongest(func(o source) bool { return o.DisableAllHooks != nil && !isOverridden(o) })
	if ok && *by.DisableAllHooks && (by.isManaged() || !s.isManaged()) {
		return by.Origin + " sets disableAllHooks"
	}
	if s.isManaged() {
		return ""
	}
	if by, ok := b.strongest(func(m source) bool { return m.isManaged() && m.ManagedHooksOnly }); ok {
		return by.Origin + " sets allowManagedHooksOnly"
	}
	if b.options.NoHooks != "" {
		return b.options.NoHooks + " turns hooks off"
	}
	return ""
}

// strongest returns the source that has the last word among those that set something.
func (b *builder) strongest(sets func(source) bool) (source, bool) {
	for _, s := range slices.Backward(b.loaded) {
		if sets(s) {
			return s, true
		}
	}
	return source{}, false
}
