// Package toolchain knows the habits of development tools: what each must write, which of its commands run tests, and
// which of its requests are routine. A tool's facts are one row of the table in tools.go, and all else derives from it.
package toolchain

import (
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
)

// A Tool is all that roguard knows of one family of programs. Only Name is required.
type Tool struct {
	// Name is also that of its preset.
	Name   string
	Preset *Preset

	// Tests are regular expressions for the command lines that run tests. Each must match whole words from the start
	// of the line, in which the program has no folder.
	Tests []string
	// Lints, TypeChecks, Builds and Formats are the same for those jobs. A command line may be in several.
	Lints, TypeChecks, Builds, Formats []string
	// Tasks are the same for what leads up to the name of a task that the project defines. The runners below a task
	// are found among its processes, so its name matters only where there are none that the table knows.
	Tasks []string
	// ChainsTasks says that further tasks may follow the first.
	ChainsTasks bool
	// SkipsTests are the options with which it runs no test. Narrows are those with which it leaves some out.
	SkipsTests, Narrows []string
	// NamesPackages says that a folder on its command line does not stand for those below it.
	NamesPackages bool
	// Compiles says that none of its jobs can pass unless the code builds.
	Compiles bool
	// Sources are the extensions of the files that its linters, type checkers and compilers read.
	Sources []string
	// Summaries tell how a job went where the log does not.
	Summaries []Summary
	// TaskRunners are programs that run whatever the project has defined, and so may run tests under any name.
	TaskRunners []string

	// Noise is what it does of its own accord, which reports count as routine. It grants nothing.
	Noise []Noise
	// Temporaries are the names that it makes for a moment among the project's files, with or without its preset.
	Temporaries []Temporary
	// BuildFolders are the names of the folders that it fills, at any depth. A leading * stands for any text.
	BuildFolders []string
	// DependencyFolders are the names of the folders that it fills with whatever a package ships.
	// No name is protected inside them, or such a package could not be installed.
	DependencyFolders []string
	// Outputs are the extensions, or the whole names, of the files that it makes, in lower case.
	Outputs []string
	// Installations are the folders outside a project that hold it and its packages, each as in Cache.From. A build
	// opens thousands of their files, so they do not pass the gate. None may hold a credential.
	Installations []string
}

// A Preset is what a tool must be allowed to write. Its patterns are anchored at the root, and allow no folders on the
// way to them, since under ** that would be any folder. What is in Data and Installs is not saved for undo, so
// they must name nothing that a tool cannot make again.
type Preset struct {
	// Markers are the files at the root for which the preset auto picks this one.
	Markers []string
	// TestCommand is what `roguard init` offers as a requirement. FindTestCommand is for one that varies by project.
	TestCommand     string
	FindTestCommand func(project fs.FS) string

	// Files may be written, as plain files. Folders may be made and removed, which says nothing of what is in them.
	Files, Folders []string
	// Data is writable with all below it, except for NotData and for symbolic links, through which the tool would
	// later write somewhere else.
	Data, NotData []string
	// Installs is writable with all below it.
	Installs []string
	// Trees are folders like Installs, whose names some projects use for source. So one counts only if git tracks
	// nothing in it, and at the start it is missing, is empty or has one of the FolderMarks.
	Trees []string

	Caches []Cache
}

// Noise is one kind of routine request.
type Noise struct {
	// Paths is a regular expression that each path of the request must match. If it is empty, all do.
	Paths string
	// By and Op select the requests that pass the gate. Set both or neither.
	By func(*audit.Process) bool
	Op func(*audit.Event) bool
	// Unguarded selects the changes that the scan finds, whose program is unknown. If it is nil, none is routine.
	Unguarded func(audit.Unguarded) bool
}

const (
	// AutoPreset stands for each preset that has a marker in the project, and for what the project ignores.
	AutoPreset = "auto"
	// GitPreset is the one preset whose patterns are anchored at each git folder instead of at the root.
	GitPreset = "git"
)

// WithPresets returns the tools that have a preset, in the table's order.
func WithPresets() (found []Tool) {
	for _, tool := range tools {
		if tool.Preset != nil {
			found = append(found, tool)
		}
	}
	return found
}

// PresetNames returns the names of the presets, in the table's order and without AutoPreset.
func PresetNames() (names []string) {
	for _, tool := range WithPresets() {
		names = append(names, tool.Name)
	}
	return names
}

// DependencyFolders returns those of all the tools.
func DependencyFolders() (names []string) {
	for _, tool := range tools {
		names = append(names, tool.DependencyFolders...)
	}
	return names
}

// MarkerIn returns the first of the preset's markers that project has, or "".
func (p *Preset) MarkerIn(project fs.FS) string {
	for _, marker := range p.Markers {
		if _, err := fs.Stat(project, marker); err == nil {
			return marker
		}
	}
	return ""
}

// An index is the table by column, ready for look-ups.
type index struct {
	// Regular expressions are compiled on first use, because a hook pays for the program's start on each call.
	anyForm   func() *regexp.Regexp
	scratch   func() *regexp.Regexp
	forms     []form
	summaries []compiledSummary
	noise     []compiledNoise

	taskRunners, buildFolders, buildFolderEndings, outputs []string
}

type compiledNoise struct {
	Noise
	paths func() *regexp.Regexp
}

var known = newIndex(tools)

func newIndex(tools []Tool) (x index) {
	var patterns []string
	for i, tool := range tools {
		forms, more := formsOf(&tools[i])
		x.forms = append(x.forms, forms...)
		patterns = append(patterns, more...)
		x.summaries = append(x.summaries, compiledSummaries(tool.Summaries)...)
		x.taskRunners = append(x.taskRunners, tool.TaskRunners...)
		x.outputs = append(x.outputs, tool.Outputs...)
		x.noise = append(x.noise, compiled(tool.Noise)...)
		for _, name := range tool.BuildFolders {
			if ending, ok := strings.CutPrefix(name, "*"); ok {
				x.buildFolderEndings = append(x.buildFolderEndings, ending)
			} else {
				x.buildFolders = append(x.buildFolders, name)
			}
		}
	}
	x.anyForm = lazyRegexp(wholeWords(strings.Join(patterns, "|")))
	x.scratch = sync.OnceValue(func() *regexp.Regexp { return scratchPattern(tools) })
	return x
}

func compiled(all []Noise) (ready []compiledNoise) {
	for _, noise := range all {
		ready = append(ready, compiledNoise{noise, lazyRegexp(noise.Paths)})
	}
	return ready
}

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
