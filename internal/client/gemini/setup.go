package gemini

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

// A builder turns stored settings into a Setup.
type builder struct {
	client.Setup
	sources sources
	flags   settings
	// mode is the approval mode at the launch, as policies spell it, and modeOrigin what chose it.
	mode, modeOrigin string
	rules            []*rule
}

// Setup implements client.Controls.
func (controls) Setup(files []client.File) client.Setup {
	layers, warnings := client.StoredLayers(files)
	b := &builder{Setup: client.Setup{Warnings: warnings}}
	for _, layer := range layers.Sources {
		b.decode(layer)
	}
	b.chooseMode()
	b.addExclusions()
	b.addAllowances()
	b.addServers()
	b.addDenials(layers.Dir)
	b.addHooks()
	if b.mode == planMode {
		b.Controls = append(b.Controls, b.launchedPlan())
	}
	return b.Setup
}

func (b *builder) decode(layer client.Layer) {
	if strings.HasPrefix(layer.File, policyPrefix) {
		var file policyFile
		if ok := client.DecodeLayer(&b.Setup, layer, &file); ok {
			b.addPolicies(file, layer.Origin)
		}
		return
	}
	s := source{origin: layer.Origin}
	if ok := client.DecodeLayer(&b.Setup, layer, &s.settings); ok {
		b.sources = append(b.sources, s)
		if layer.File == flagsFile {
			b.flags = s.settings
		}
	}
}

func (b *builder) chooseMode() {
	for _, s := range b.sources {
		if s.General.Mode != "" {
			b.mode = strings.Replace(s.General.Mode, "auto_edit", "autoEdit", 1)
			b.modeOrigin = s.origin
		}
	}
	off := b.sources.turnsOff(func(s settings) *bool { return s.General.Plan.Enabled })
	if off != "" && b.mode == planMode {
		b.WarnUseless("plan mode", b.modeOrigin, off+" turns it off; remove general.plan.enabled")
		b.mode = ""
	}
	if b.mode == yoloMode && b.flags.General.Mode == "" {
		b.mode = "" // only a flag may ask for it
	}
	b.mode = cmp.Or(b.mode, "default")
}

// fromLaunch reports whether call was made in the mode that these settings began in.
// A conversation may have had other launches.
func (b *builder) fromLaunch(call *client.Call) bool {
	return call.Mode == asLaunched && !b.flags.Resumes || call.Mode == asResumed && b.flags.Resumes
}

func (b *builder) modeOf(call *client.Call) string {
	if b.fromLaunch(call) {
		return b.mode
	}
	return call.Mode
}

func (b *builder) launchedPlan() client.Control {
	control := planControl(b.modeOrigin, b.fromLaunch)
	control.OfResumption = b.flags.Resumes
	if !b.flags.Unattended {
		control.Text = "plan mode at the start"
		control.Doubt = "the transcript does not show when a user leaves it"
	}
	return control
}

func (b *builder) addServers() {
	servers, origins := map[string]server{}, map[string]string{}
	for _, s := range b.sources {
		for name, server := range s.Servers {
			servers[name] = server
			origins[name] = s.origin
		}
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if server.Command != "" { // or it is remote
			argv := append([]string{server.Command}, server.Args...)
			b.Servers = append(b.Servers, client.Server{Name: name, Argv: argv})
		}
		if server.Trust {
			b.addRule(allOf(name, allow), trustedServerRank, "the trust in "+name, origins[name])
		}
	}
}
