package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A Snapshot is a client's settings at one moment.
type Snapshot struct {
	Files []File
	// Hooks are what the settings have it run.
	Hooks []HookCommand
	// Servers are the MCP servers that they name.
	Servers []ServerNeeds
	// TrustAdvice is set if the client, on a terminal, would ask whether the user trusts the folder.
	// It says how to avoid that.
	TrustAdvice string
	// AddedFolders are the absolute paths of those that it is told to work in besides the first.
	AddedFolders []string
}

// A File is something for the run to store.
type File struct {
	Name    string
	Content []byte
}

// A Setup is what a client's settings come to.
type Setup struct {
	// Controls has every hook, also those that cannot block anything.
	Controls []Control
	Servers  []Server
	// Warnings are about settings that protect nothing, or cannot be read.
	Warnings []string
}

// Warn adds a warning, unless it is there already.
func (s *Setup) Warn(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// WarnUseless warns of a control that protects nothing, and says how to mend it.
func (s *Setup) WarnUseless(text, origin, fix string) {
	s.Warn(fmt.Sprintf("%s in %s protects nothing: %s", text, origin, fix))
}

// A Server is an MCP server that the client starts.
type Server struct {
	Name string
	Argv []string
}

const indexName = "index.json"

// Layers are a client's sources of settings, with what it takes to interpret them on another machine.
type Layers struct {
	Dir     string  `json:"dir"`
	Home    string  `json:"home"`
	Sources []Layer `json:"sources"`

	launch Launch
}

// A Layer is one source of settings.
type Layer struct {
	// File is the stored copy's name, and Origin what the user knows it as.
	File   string `json:"file"`
	Origin string `json:"origin"`
	// Root is the folder that its paths start from.
	Root string `json:"root"`
	// Error says why there is no copy.
	Error string `json:"error,omitempty"`
	// Content must be rid of secrets before it is added.
	Content []byte `json:"-"`
}

// NewLayers begins a snapshot.
func NewLayers(launch Launch) *Layers {
	return &Layers{Dir: launch.Dir, Home: launch.Getenv("HOME"), launch: launch}
}

// Add takes a layer that is not a file, such as a flag's value.
func (l *Layers) Add(layer Layer) { l.Sources = append(l.Sources, layer) }

// AddFile takes the file at path, if there is one, as much of it as keep returns.
func (l *Layers) AddFile(name, path, root string, keep func(content []byte) []byte) {
	l.AddParsed(name, path, root, func(content []byte) ([]byte, error) { return keep(content), nil })
}

// AddParsed is AddFile for a file that may not parse. Nothing is stored of that, since its secrets cannot be found.
func (l *Layers) AddParsed(name, path, root string, parse func(content []byte) ([]byte, error)) {
	layer := Layer{File: name, Origin: path, Root: root}
	if rel, inside := paths.Relative(path, l.Dir); inside {
		layer.Origin = rel
	}
	switch content, err := l.launch.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return
	case err != nil:
		layer.Error = err.Error()
	default:
		layer.Content, err = parse(Text(content))
		if err != nil {
			layer.Error = redact.Text(err.Error())
		}
	}
	l.Add(layer)
}

// Files returns what to store.
func (l *Layers) Files() (files []File) {
	if l.Sources == nil {
		return nil
	}
	for _, layer := range l.Sources {
		if layer.Error == "" {
			files = append(files, File{layer.File, layer.Content})
		}
	}
	index, _ := json.MarshalIndent(l, "", "  ") // this type always encodes
	return append(files, File{indexName, append(index, '\n')})
}

// StoredLayers undoes Files. It leaves out the layers that could not be read, with a warning for each.
func StoredLayers(files []File) (layers Layers, warnings []string) {
	stored := map[string][]byte{}
	for _, file := range files {
		stored[file.Name] = file.Content
	}
	if err := json.Unmarshal(stored[indexName], &layers); err != nil && len(files) > 0 {
		return Layers{}, []string{"the stored settings cannot be read, so their controls are unknown"}
	}
	for i, layer := range layers.Sources {
		layers.Sources[i].Content = Text(stored[layer.File])
		if layer.Error != "" {
			warnings = append(warnings, layer.Origin+unreadable+layer.Error)
		}
	}
	layers.Sources = slices.DeleteFunc(layers.Sources, func(layer Layer) bool { return layer.Error != "" })
	return layers, warnings
}

const unreadable = " could not be read, so its controls are unknown: "

// DecodeLayer reports whether it could read a layer's JSON. If not, it adds a warning to setup.
func DecodeLayer[T any](setup *Setup, layer Layer, into *T) bool {
	err := Decode(layer.Content, into)
	if err != nil {
		setup.Warn(layer.Origin + unreadable + err.Error())
	}
	return err == nil
}
