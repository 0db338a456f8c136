package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// StashesUntracked reports whether the arguments are those of `git stash -u`.
func StashesUntracked(argv []string) bool {
	return Runs(argv, "stash") && slices.ContainsFunc(Subcommand(argv), func(word string) bool {
		isShort := strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--")
		return isShort && strings.Contains(word, "u") || strings.HasPrefix(word, "--inc")
	})
}

// ReadsToStash reports whether argv is that of a helper which reads files for a stash that will then remove or reset
// them, and whether those are the tracked ones. parent is that of the process which started it.
func ReadsToStash(argv, parent []string) (reads, areTracked bool) {
	if !Runs(argv, "update-index") || !Runs(parent, "stash") {
		return false, false
	}
	stash := Subcommand(parent)[1:]
	onlySaves := len(stash) > 0 && stash[0] == "create" && !slices.Contains(stash, "autostash")
	return slices.Contains(argv, "--stdin") && !onlySaves, slices.Contains(argv, "--ignore-skip-worktree-entries")
}

// A Sparing makes git pass over untracked files in a folder, as if the user's own ignore file named them.
type Sparing struct {
	Repository
	// below leads from the top of the working tree to the folder. It is "" or ends in a slash.
	below string
	// personal is what the user's ignore file holds.
	personal string
}

// NewSparing is for the resolved folder dir. It returns nil if that is in no repository.
func NewSparing(dir string) *Sparing {
	r, found := Find(dir)
	if !found {
		return nil
	}
	rel, _ := paths.Relative(dir, r.Worktree)
	personal := expand(r.Worktree, cmp.Or(r.userSetting("excludesFile"), inConfigHome("git/ignore")))
	return &Sparing{Repository: r, below: strings.TrimPrefix(rel+"/", "./"), personal: string(readOrEmpty(personal))}
}

// In returns the same for the whole of the linked worktree that has this git folder.
func (s Sparing) In(gitDir string) *Sparing {
	s.GitDir, s.below = gitDir, ""
	return &s
}

// Settings returns what to add to the repository's config for git to spare the names in the folder, and all around it.
// That refers to files, which the caller must remove. Other working trees of the repository are not affected.
func (s *Sparing) Settings(names []string) (settings string, files []string, err error) {
	lines := []string{s.personal}
	for at := 0; at < len(s.below); {
		lines = append(lines, "/"+literal(s.below[:at])+"*")
		at += strings.Index(s.below[at:], "/") + 1
		lines = append(lines, "!/"+literal(s.below[:at]))
	}
	for _, name := range names {
		lines = append(lines, "/"+literal(s.below+name))
	}
	write := func(content string) string {
		file, createErr := os.CreateTemp("/tmp", "roguard-stash-")
		if createErr != nil {
			err = createErr
			return ""
		}
		files = append(files, file.Name())
		_, writeErr := file.WriteString(content)
		err = errors.Join(err, writeErr, file.Chmod(0o644), file.Close())
		return file.Name()
	}
	included := write("[core]\nexcludesFile = " + write(joinLines(lines)) + "\n")
	condition := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace("gitdir:" + literal(s.GitDir))
	return fmt.Sprintf("\n[includeIf \"%s\"]\npath = %s\n", condition, included), files, err
}

// literal returns git's pattern for a name.
var literal = strings.NewReplacer(
	`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?").Replace
