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
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

type shelf struct {
	name   string
	format client.Format
	// settings and stored are relative to the run's folder.
	settings, stored []string
	transcripts      []*client.Transcript
}

type shelves []*shelf

func shelvesOf(run audit.Run) *shelves {
	s := &shelves{}
	for _, file := range run.Files {
		parts := strings.SplitN(file, "/", 4)
		if len(parts) < 4 || parts[0] != "harness" {
			continue
		}
		name, _, _ := strings.Cut(parts[1], "-")
		at := slices.IndexFunc(harnesses, func(h client.Harness) bool { return h.Name() == name })
		if at < 0 {
			continue
		}
		if shelf := s.named(harnesses[at], path.Join(parts[:2]...)); parts[2] == "settings" {
			shelf.settings = append(shelf.settings, file)
		} else {
			shelf.stored = append(shelf.stored, file)
		}
	}
	return s
}

func (s *shelves) named(format client.Format, name string) *shelf {
	if at := slices.IndexFunc(*s, func(shelf *shelf) bool { return shelf.name == name }); at >= 0 {
		return (*s)[at]
	}
	*s = append(*s, &shelf{name: name, format: format})
	return (*s)[len(*s)-1]
}

func (s *shelves) holdTranscripts() bool {
	return slices.ContainsFunc(*s, func(shelf *shelf) bool { return shelf.stored != nil })
}

// clients leaves out the settings that no client used: they control nothing.
func (s *shelves) clients(run audit.Run) (clients []crosscheck.Client) {
	for _, shelf := range *s {
		if len(shelf.transcripts) == 0 {
			continue
		}
		loaded := crosscheck.Client{Transcripts: shelf.transcripts}
		if h, ok := shelf.format.(client.Harness); ok {
			var files []client.File
			for _, name := range shelf.settings {
				// A file that cannot be read is already the run's Damage.
				content, _ := fs.ReadFile(os.DirFS(run.Folder), name)
				files = append(files, client.File{Name: strings.TrimPrefix(name, shelf.name+"/settings/"), Content: content})
			}
			loaded.Harness, loaded.Setup = h, h.Setup(files)
		}
		clients = append(clients, loaded)
	}
	return clients
}

func (s *shelves) readStored(run audit.Run) (warnings []string) {
	for _, shelf := range *s {
		for _, name := range shelf.stored {
			file, err := os.OpenInRoot(run.Folder, name)
			if err == nil {
				var t *client.Transcript
				if t, err = shelf.format.Read(file); err == nil {
					t.Name, shelf.transcripts = name, append(shelf.transcripts, t)
				}
				_ = file.Close()
			}
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("%s was not used: %v", name, err))
			}
		}
	}
	return warnings
}

func (s *shelves) addGiven(run audit.Run, files []string) error {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		format, t, err := readAny(file)
		if err != nil {
			return fmt.Errorf("cannot use %s: %w; name a .jsonl file that Claude Code, Codex or Gemini CLI wrote, or one in roguard's own format", file, err)
		}
		if run.Damage == nil && !crosscheck.Concerns(run, t) {
			return fmt.Errorf("%s is from another folder or time than this run; name the transcript that was written during it", file)
		}
		// If the run stored a copy, it knows which settings go with it.
		name := shelfName(format, 0)
		for _, shelf := range *s {
			if slices.ContainsFunc(shelf.stored, func(stored string) bool { return shelf.format == format && path.Base(stored) == filepath.Base(file) }) {
				name = shelf.name
			}
		}
		shelf := s.named(format, name)
		t.Name, shelf.transcripts = file, append(shelf.transcripts, t)
	}
	return nil
}

func readAny(name string) (client.Format, *client.Transcript, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	all := slices.Clone(formats)
	for _, h := range harnesses {
		all = append(all, h)
	}
	for _, format := range all {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return nil, nil, errors.New("it cannot be read twice, as a pipe cannot")
		}
		if t, err := format.Read(file); !errors.Is(err, client.ErrNotTranscript) {
			return format, t, err
		}
	}
	return nil, nil, client.ErrNotTranscript
}
