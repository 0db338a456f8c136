package evidence

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/toolchain"
)

// A storedLoss is a git.Loss. Repository and File are names of the log.
type storedLoss struct {
	Kind       git.LossKind  `json:"kind"`
	Repository escape.String `json:"repository"`
	File       escape.String `json:"file"`
	Ref        escape.String `json:"ref,omitempty"`
	ID         string        `json:"id,omitempty"`
	Detail     escape.String `json:"detail,omitempty"`
	Commits    int           `json:"commits,omitempty"`
	Deleted    bool          `json:"deleted,omitempty"`
	Pruned     bool          `json:"pruned,omitempty"`
}

func (l storedLoss) loaded() crosscheck.Loss {
	return crosscheck.Loss{Repository: string(l.Repository), Loss: git.Loss{
		Kind: l.Kind, File: string(l.File), Ref: string(l.Ref), ID: l.ID, Detail: string(l.Detail),
		Commits: l.Commits, Deleted: l.Deleted, Pruned: l.Pruned,
	}}
}

// findLosses goes by the originals that the run saved. So it covers every repository behind the gate, and nothing
// that only somebody else did.
func findLosses(summary *summary, originals func() (changes.Roots, error)) (losses []storedLoss, err error) {
	touchesGit := func(name string) bool {
		_, _, found := splitGitName(name, func(string) bool { return true })
		return !summary.objects.written[name] && found || path.Base(name) == ".git"
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(summary.changed)), touchesGit) {
		return nil, nil
	}
	roots, err := originals()
	for _, root := range roots {
		rewrites, readErr := rewritesIn(root)
		err = errors.Join(err, readErr)
		for _, folder := range slices.Sorted(maps.Keys(rewrites)) {
			rewrite := rewrites[folder]
			rewrite.Unstashed = summary.writes.unstashed
			found, lossErr := rewrite.Losses()
			if lossErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", root.Shown(folder), lossErr))
			}
			name := func(file string) string { return root.Name(path.Join(folder, file)) }
			isShared := func(file string) bool {
				e := root.At(path.Join(folder, file))
				return e != nil && e.Outside
			}
			for _, l := range found {
				isReset := summary.writes.reset[name(l.Ref)] || summary.writes.reset[name(git.TableList)]
				if l.Ref != "" && (isShared(l.File) || isShared(git.PackedRefs)) && !isReset {
					continue // Somebody else changed it too, and the run at most added to it.
				}
				losses = append(losses, storedLoss{
					Kind: l.Kind, Repository: escape.String(name(".")), File: escape.String(name(l.File)),
					Ref: escape.String(l.Ref), ID: l.ID, Detail: escape.String(l.Detail),
					Commits: l.Commits, Deleted: l.Deleted, Pruned: l.Pruned,
				})
			}
		}
	}
	return losses, err
}

// splitGitName finds the git folder in which a name holds refs or objects.
func splitGitName(name string, isGitFolder func(string) bool) (folder, file string, found bool) {
	base := path.Base(name)
	if !strings.Contains(name, "ref") && !strings.Contains(name, "objects/") && base != "HEAD" && base != "config" {
		return "", "", false
	}
	for folder = name; folder != paths.Dir(folder); {
		folder = paths.Dir(folder)
		file = strings.TrimPrefix(name, folder+"/")
		if (git.HoldsRefs(file) || git.HoldsObjects(file)) && isGitFolder(folder) {
			return folder, file, true
		}
	}
	return "", "", false
}

// rewritesIn returns them by git folder. A repository that a tool keeps among its dependencies is nobody's history.
func rewritesIn(root *changes.Run) (rewrites map[string]*git.Rewrite, err error) {
	wasThere := func(name string) bool {
		if e := root.At(name); e != nil {
			return e.Before.Type != audit.Absent
		}
		_, err := os.Lstat(filepath.Join(root.Dir, name))
		return err == nil && !root.IsNew(name)
	}
	isOld := map[string]bool{}
	wasGitFolder := func(folder string) bool {
		if _, known := isOld[folder]; !known {
			isOld[folder] = wasThere(path.Join(folder, "HEAD")) && wasThere(path.Join(folder, "objects"))
		}
		return isOld[folder] && !toolchain.InBuildFolder(folder)
	}
	rewrites = map[string]*git.Rewrite{}
	for _, e := range root.Entries {
		folder, file, found := splitGitName(e.Path, wasGitFolder)
		if !found || e.ByHook {
			continue
		}
		if rewrites[folder] == nil {
			rewrites[folder] = &git.Rewrite{Folder: placeNow(root, folder), Before: map[string]string{}}
		}
		switch rewrite := rewrites[folder]; {
		case e.SameContent():
		case git.HoldsObjects(file):
			movedAlong := e.To != nil && filepath.Join(root.Dir, e.To.Path) == filepath.Join(rewrite.Folder, file)
			if e.Before.Type == audit.Regular && !movedAlong {
				rewrite.Destroyed = append(rewrite.Destroyed, file)
			}
		case e.Before.Type != audit.Regular:
			rewrite.Before[file] = ""
		default:
			content, readErr := root.Content(e, e.Before)
			if readErr == nil {
				rewrite.Before[file] = string(content)
			} else if !strings.HasPrefix(file, "logs/refs/heads/") { // Such a log can only excuse a loss.
				err = errors.Join(err, fmt.Errorf("%s: %w", root.Shown(e.Path), readErr))
			}
		}
	}
	return rewrites, err
}

// placeNow follows a nested repository that was moved. The root's own is lost to it if it moves.
func placeNow(root *changes.Run, folder string) string {
	config := root.At(path.Join(folder, "config"))
	if config != nil && config.To != nil && config.After.Type == audit.Absent && path.Dir(folder) != "." {
		folder = path.Dir(config.To.Path)
	}
	return filepath.Join(root.Dir, folder)
}
