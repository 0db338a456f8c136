package evidence

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/neutral"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/judge/claim/wording"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/lists"
)

// A run stores harness/NAME/settings and harness/NAME/transcripts. A client that ran under other
// settings too has further folders, from harness/NAME-2 on.
const clientsFolder, settingsFolder, transcriptsFolder = "harness", "settings", "transcripts"

func folderName(c *client.Client, index int) string {
	if index == 0 {
		return path.Join(clientsFolder, c.Name)
	}
	return fmt.Sprintf("%s/%s-%d", clientsFolder, c.Name, index+1)
}

// clientOfFolder takes the last part of a folderName.
// A client's Name may have hyphens, but ends in no number after one.
func clientOfFolder(name string) *client.Client {
	if at := strings.LastIndexByte(name, '-'); at >= 0 {
		if _, err := strconv.Atoi(name[at+1:]); err == nil {
			name = name[:at]
		}
	}
	return registry.Named(name)
}

// A clientFolder has one set of a client's settings, and the transcripts of the conversations held under it.
type clientFolder struct {
	name   string
	client *client.Client
	// These are relative to the run's folder.
	settingsFiles, transcriptFiles []string
	transcripts                    []*client.Transcript
}

// inputs are what a cross-check has to know before the first event.
type inputs struct {
	run      audit.Run
	folders  []*clientFolder
	warnings []string
}

// inputsOf sorts the run's files into their folders. It reads none of them.
func inputsOf(run audit.Run) *inputs {
	in := &inputs{run: run}
	for _, file := range run.Files {
		parts := strings.SplitN(file, "/", 4)
		if len(parts) < 4 || parts[0] != clientsFolder {
			continue
		}
		c := clientOfFolder(parts[1])
		if c == nil {
			continue
		}
		folder := in.folder(c, path.Join(parts[:2]...))
		if parts[2] == settingsFolder {
			folder.settingsFiles = append(folder.settingsFiles, file)
		} else if c.Transcripts != nil {
			folder.transcriptFiles = append(folder.transcriptFiles, file)
		}
	}
	return in
}

// folder adds it if it is new.
func (in *inputs) folder(c *client.Client, name string) *clientFolder {
	if at := slices.IndexFunc(in.folders, func(f *clientFolder) bool { return f.name == name }); at >= 0 {
		return in.folders[at]
	}
	folder := &clientFolder{name: name, client: c}
	in.folders = append(in.folders, folder)
	return folder
}

func (in *inputs) hasStored() bool {
	return slices.ContainsFunc(in.folders, func(f *clientFolder) bool { return f.transcriptFiles != nil })
}

func (in *inputs) warnUnused(file string, err error) {
	if err != nil {
		in.warnings = append(in.warnings, fmt.Sprintf("%s was not used: %v", file, err))
	}
}

// clients leaves out the settings that no conversation was held under: they control nothing.
func (in *inputs) clients() (clients []crosscheck.Client) {
	for _, f := range in.folders {
		if len(f.transcripts) == 0 {
			continue
		}
		var files []client.File
		for _, name := range f.settingsFiles {
			content, _ := fs.ReadFile(os.DirFS(in.run.Folder), name) // a failure is the run's Damage
			name = strings.TrimPrefix(name, path.Join(f.name, settingsFolder)+"/")
			files = append(files, client.File{Name: name, Content: content})
		}
		setup := f.client.Setup(files)
		clients = append(clients, crosscheck.Client{
			Descriptor: f.client, Setup: setup, Transcripts: f.transcripts, Finder: wording.Finder{},
		})
	}
	return clients
}

func (in *inputs) readStored() {
	for _, f := range in.folders {
		for _, name := range f.transcriptFiles {
			in.warnUnused(name, f.read(in.run.Folder, name))
		}
	}
}

func (f *clientFolder) read(runFolder, name string) error {
	file, err := os.OpenInRoot(runFolder, name)
	if err != nil {
		return err
	}
	defer file.Close()
	t, err := f.client.Transcripts.Read(file)
	if err == nil {
		f.add(name, t)
	}
	return err
}

func (f *clientFolder) add(name string, t *client.Transcript) {
	t.Name = name
	f.transcripts = append(f.transcripts, t)
}

func (in *inputs) readGiven(files []string) error {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		c, t, err := readAny(file)
		if err != nil {
			return fmt.Errorf("cannot use %s: %w; name a .jsonl file that %s wrote, or one in roguard's own format",
				file, err, readableTitles())
		}
		if in.run.Damage == nil && !crosscheck.Concerns(in.run, t) {
			return fmt.Errorf("%s is from another folder or time than this run; "+
				"name the transcript that was written during it", file)
		}
		// If the run stored a copy, it knows which settings go with it.
		isCopy := func(stored string) bool { return path.Base(stored) == filepath.Base(file) }
		name := folderName(c, 0)
		for _, f := range in.folders {
			if f.client == c && slices.ContainsFunc(f.transcriptFiles, isCopy) {
				name = f.name
			}
		}
		in.folder(c, name).add(file, t)
	}
	return nil
}

// readable returns the clients that have transcripts.
func readable() []*client.Client {
	return lists.Without(registry.All(), func(c *client.Client) bool { return c.Transcripts == nil })
}

// readableTitles returns "A, B or C".
func readableTitles() string {
	var titles []string
	for _, c := range readable() {
		titles = append(titles, c.Title)
	}
	last := len(titles) - 1
	return strings.Join(titles[:last], ", ") + " or " + titles[last]
}

func readAny(name string) (*client.Client, *client.Transcript, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	for _, c := range append([]*client.Client{&neutral.Client}, readable()...) {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return nil, nil, errors.New("it cannot be read twice, as a pipe cannot")
		}
		if t, err := c.Transcripts.Read(file); !errors.Is(err, client.ErrNotTranscript) {
			return c, t, err
		}
	}
	return nil, nil, client.ErrNotTranscript
}
