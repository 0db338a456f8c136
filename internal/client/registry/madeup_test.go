package registry

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/neutral"
)

// This runs before any package that imports the registry is initialised, so it is as good as two more lines in it.
func init() { clients = append(clients, &madeUp, &bareBones) }

// bareBones has the least that a client can have.
var bareBones = client.Client{
	Name: "bare-bones", Title: "Bare Bones", Program: "bare", Protected: []string{"bare.json"},
}

// madeUp writes the neutral format. Its one setting is the name of a folder that must not be written.
var madeUp = client.Client{
	Name:        "made-up",
	Title:       "Made Up",
	Program:     "made-up",
	Protected:   []string{".made-up/deny.json"},
	Variables:   client.Variables{Folder: "MADE_UP_HOME"},
	StateFolder: ".made-up",
	Settings:    []string{"user.json"},
	Transcripts: madeUpParts{},
	Controls:    madeUpParts{},
}

type madeUpParts struct{}

func (madeUpParts) Conversations(launch client.Launch, _ time.Time) (found []client.Conversation) {
	dir := madeUp.State(launch).Folder
	names, _ := fs.Glob(os.DirFS(dir), "*.jsonl")
	for _, name := range names {
		found = append(found, client.Conversation{Dir: dir, Files: []string{name}})
	}
	return found
}

func (madeUpParts) Read(source io.Reader) (*client.Transcript, error) {
	return neutral.Client.Transcripts.Read(source)
}

func (madeUpParts) Snapshot(launch client.Launch) client.Snapshot {
	layers := client.NewLayers(launch)
	layers.AddFile("deny.json", filepath.Join(launch.Dir, ".made-up/deny.json"), launch.Dir, client.Text)
	for _, folder := range launch.Flag("--deny") {
		layers.Add(client.Layer{File: "flag.json", Origin: "--deny", Root: launch.Dir, Content: []byte(folder)})
	}
	return client.Snapshot{Files: layers.Files()}
}

func (madeUpParts) Setup(files []client.File) (setup client.Setup) {
	layers, _ := client.StoredLayers(files)
	for _, layer := range layers.Sources {
		name := string(layer.Content)
		setup.Controls = append(setup.Controls, client.Control{
			Kind:   client.DenyRule,
			Text:   "deny " + name,
			Source: layer.Origin,
			Writes: client.AllBut{Open: []string{"/"}, Closed: []string{filepath.Join(layer.Root, name)}},
		})
	}
	return setup
}
