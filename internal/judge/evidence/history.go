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
}

type storedCommit struct {
	ID           string          `json:"id"`
	Subject      escape.String   `json:"subject,omitempty"`
	OutsideRules []escape.String `json:"outside_rules,omitempty"`
	Unguarded    bool            `json:"unguarded,omitempty"`
}

// storeHistory keeps as much as could be read, and warns of the rest.
func (s *Start) storeHistory(log *audit.Writer, authority *policy.Authority, summary *summary, warn func(string)) {
	check := func(what string, err error) {
		if err != nil {
			warn(what + ": " + strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	commits, err := s.history.Commits()
	check("the list of commits may be incomplete", err)
	names := slices.Sorted(maps.Keys(summary.changed))
	ignored, err := s.history.Ignored(names)
	check("could not tell which changed files git ignores", err)

	rules := authority.Now()
	stored := storedHistory{versioned: versioned{historyVersion}, Ignored: escape.Convert[escape.String](ignored)}
	stored.Copies = s.findCopies(rules, &summary.objects, s.hiddenFiles(rules, summary.candidates))
	for _, copies := range stored.Copies {
		warn(copies.warning())
	}
	reached := map[string]bool{}
	for _, c := range commits {
		if _, known := reached[c.Store]; !known {
			reached[c.Store] = mayHaveWritten(log.Header(), names, c.Store)
		}
		stored.Commits = append(stored.Commits, storedCommit{
			ID:           c.ID,
			Subject:      escape.String(c.Subject),
			OutsideRules: escape.Convert[escape.String](outsideRules(c, authority)),
			Unguarded:    !reached[c.Store],
		})
	}
	check("could not store "+historyFile, storeDocument(log, historyFile, stored))
}

// outsideRules returns the paths that the rules did not allow when a commit was made. It is
// stored, so that no report has to decide again. A rule of that same second gets the benefit of the doubt.
func outsideRules(c git.Commit, authority *policy.Authority) []string {
	earliest, latest := authority.At(c.Time), authority.At(c.Time.Add(time.Second))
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
	if rel, inside := paths.Relative(folder, run.Dir); inside {
		return slices.ContainsFunc(changed, func(name string) bool {
			return paths.Within(name, rel) || paths.Within(rel, name)
		})
	}
	return run.Tier == audit.TierMount ||
		slices.ContainsFunc(run.Outside, func(writable string) bool { return paths.Within(folder, writable) })
}

// loadHistory returns nil unless the log vouches for the file.
func loadHistory(run audit.Run) (*crosscheck.History, error) {
	stored, err := loadDocument[storedHistory](run, historyFile, historyVersion)
	if stored == nil {
		return nil, err
	}
	history := &crosscheck.History{Ignored: escape.Convert[string](stored.Ignored)}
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
	return history, nil
}
