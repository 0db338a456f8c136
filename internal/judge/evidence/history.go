package evidence

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

const (
	historyFile    = "git.json"
	historyVersion = 1
)

type storedHistory struct {
	versioned
	Commits []storedCommit  `json:"commits,omitempty"`
	Ignored []escape.String `json:"ignored,omitempty"`
	Copies  []storedCopies  `json:"copies,omitempty"`
	Outside []escape.String `json:"outside,omitempty"`
	Losses  []storedLoss    `json:"losses,omitempty"`
	Keys    []storedKey     `json:"keys,omitempty"`
	Strays  []storedStray   `json:"strays,omitempty"`
}

type storedCommit struct {
	ID           string          `json:"id"`
	Subject      escape.String   `json:"subject,omitempty"`
	OutsideRules []escape.String `json:"outside_rules,omitempty"`
	Unguarded    bool            `json:"unguarded,omitempty"`
}

// NoteRoots notes where the repositories of the further roots stand. Call it before anything is mounted. A root
// without a scan holds no project, and a git folder's commits are those of its working tree.
func (s *Start) NoteRoots(roots []audit.Root) {
	for _, root := range roots[1:] {
		if root.Scanned && !root.Git {
			s.further = append(s.further, rootHistory{root.Path, git.NewBaseline(root.Path)})
		}
	}
}

// A rootHistory is the repository of one root.
type rootHistory struct {
	dir string
	*git.Baseline
}

// storeHistory keeps as much as could be read, and warns of the rest.
func (s *Start) storeHistory(
	log *audit.Writer, authority *policy.Authority, summary *summary,
	originals func() (changes.Roots, error), warn func(string),
) {
	check := func(what string, err error) {
		if err != nil {
			warn(what + ": " + strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	header := log.Header()
	names := slices.Sorted(maps.Keys(summary.changed))
	// A project may ignore the folder of its worktrees, which says nothing of the files in them.
	inProject := map[string][]escape.String{}
	for _, name := range names {
		same := summary.run.InProject(name)
		inProject[same] = append(inProject[same], escape.String(name))
	}
	stored := storedHistory{versioned: versioned{historyVersion}}
	reached := map[string]bool{}
	keys := keySearch{seen: map[string]bool{}}
	for _, root := range append([]rootHistory{{header.Dir, s.history}}, s.further...) {
		in, _ := log.In(root.dir)
		root.NoteWrites(func(file string) bool {
			name, inside := paths.Relative(file, header.Dir)
			return inside && summary.changed[name] || summary.changed[file]
		})
		commits, err := root.Commits()
		check("the list of commits may be incomplete", err)
		for _, c := range commits {
			if _, known := reached[c.Store]; !known {
				reached[c.Store] = mayHaveWritten(header, names, c.Store)
			}
			commit := stored.commit(c.ID)
			commit.Subject = escape.String(c.Subject)
			commit.Unguarded = !reached[c.Store]
			for _, name := range outsideRules(c, root.dir, authority) {
				commit.OutsideRules = append(commit.OutsideRules, escape.String(in.Name(name)))
			}
		}
		check("not all commits were searched for keys", keys.inCommits(root, commits, in))
		check("not all files were searched for keys", keys.inFiles(header, root.dir, &summary.writes, originals))
		ignored, err := root.Ignored(namesIn(header, root.dir, slices.Sorted(maps.Keys(inProject))))
		check("could not tell which changed files git ignores", err)
		for _, name := range ignored {
			stored.Ignored = append(stored.Ignored, inProject[in.Name(name)]...)
		}
	}
	if summary.hasCheckouts {
		roots, err := originals()
		if err == nil {
			stored.Strays, err = s.findStrays(authority.Now(), roots)
		}
		check("could not check all that was checked out in worktrees", err)
	}
	losses, err := findLosses(summary, originals)
	check("could not tell whether any of git's history was lost", err)
	stored.Losses, stored.Keys = losses, keys.found
	for _, r := range s.history.Outside() {
		stored.Outside = append(stored.Outside, escape.String(r.CommonDir))
	}
	rules := authority.Now()
	stored.Copies = s.findCopies(rules, &summary.objects, s.hiddenFiles(rules, summary.candidates))
	for _, copies := range stored.Copies {
		warn(copies.warning())
	}
	check("could not store "+historyFile, storeDocument(log, historyFile, stored))
}

// commit adds one unless it is there, as it is if two roots share a repository.
func (h *storedHistory) commit(id string) *storedCommit {
	i := slices.IndexFunc(h.Commits, func(c storedCommit) bool { return c.ID == id })
	if i < 0 {
		i = len(h.Commits)
		h.Commits = append(h.Commits, storedCommit{ID: id})
	}
	return &h.Commits[i]
}

// namesIn returns those of the log's names that lie in one root, relative to it.
func namesIn(run audit.Header, dir string, names []string) (inside []string) {
	for _, name := range names {
		if root, relative := run.Locate(name); root == dir {
			inside = append(inside, relative)
		}
	}
	return inside
}

// outsideRules returns the paths in a root that the rules did not allow when a commit was made. It is
// stored, so that no report has to decide again. A rule of that same second gets the benefit of the doubt.
func outsideRules(c git.Commit, root string, authority *policy.Authority) []string {
	earliest, _ := authority.At(c.Time).Holding(root)
	latest, _ := authority.At(c.Time.Add(time.Second)).Holding(root)
	return slices.DeleteFunc(c.Paths, func(name string) bool {
		name = path.Clean(name)
		return earliest.Decide(policy.Write, name).Allowed || latest.Decide(policy.Write, name).Allowed
	})
}

// mayHaveWritten reports whether what the run guarded might have written in folder. A mount confines nobody.
func mayHaveWritten(run audit.Header, changed []string, folder string) bool {
	folder, err := paths.Resolve(folder)
	if err != nil {
		return true
	}
	root, name := run.Dir, folder
	if rel, inside := paths.Relative(folder, run.Dir); inside {
		name = rel
	} else {
		root, _ = run.Locate(folder)
	}
	// A root is mounted over a writable path around it, and under one in it.
	isPastGate := func(writable string) bool {
		return paths.Within(folder, writable) && (root == "" || paths.Within(writable, root))
	}
	if root == "" && run.Tier == audit.TierMount || slices.ContainsFunc(run.Outside, isPastGate) {
		return true
	}
	return slices.ContainsFunc(changed, func(other string) bool {
		return path.IsAbs(other) == path.IsAbs(name) && (paths.Within(other, name) || paths.Within(name, other))
	})
}

// loadHistory returns nil unless the log vouches for the file.
func loadHistory(run audit.Run) (*crosscheck.History, error) {
	stored, err := loadDocument[storedHistory](run, historyFile, historyVersion)
	if stored == nil {
		return nil, err
	}
	history := &crosscheck.History{
		Ignored: escape.Convert[string](stored.Ignored), Outside: escape.Convert[string](stored.Outside),
	}
	for _, c := range stored.Commits {
		history.Commits = append(history.Commits, crosscheck.Commit{
			ID:           c.ID,
			Subject:      string(c.Subject),
			OutsideRules: escape.Convert[string](c.OutsideRules),
			Unguarded:    c.Unguarded,
		})
	}
	for _, c := range stored.Copies {
		history.Copies = append(history.Copies, crosscheck.Copies{
			Repository: string(c.Repository), Unknown: string(c.Unknown),
			Paths: escape.Convert[string](c.Paths), Denied: escape.Convert[string](c.Denied),
		})
	}
	for _, loss := range stored.Losses {
		history.Losses = append(history.Losses, loss.loaded())
	}
	for _, key := range stored.Keys {
		history.Keys = append(history.Keys, key.loaded())
	}
	for _, stray := range stored.Strays {
		history.Strays = append(history.Strays, crosscheck.Stray{Path: string(stray.Path), Kind: stray.Kind})
	}
	return history, nil
}
