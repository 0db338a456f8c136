package policy

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// This file tells build output from the other things that a project ignores.

// asOutput returns the line by which name is ignored build output, or nil. line and outermost are the name's match.
// Only the outermost ignored name counts, since notes/build and database/000003.log are not what they are called.
func (ig *ignored) asOutput(name string, isFolder bool, line *git.IgnoreLine, outermost string) *git.IgnoreLine {
	if c, _ := ig.checkouts.around(name); c.err != nil && ig.start.mayHave(name) {
		return nil
	}
	if line == nil {
		return ig.outputs[name] // A folder that ignores all in it is not ignored itself.
	}
	for above := name; above != "." && len(ig.outputs) > 0; above, _ = paths.Split(above) {
		if ig.outputs[above] != nil {
			return line
		}
	}
	parent, base := paths.Split(outermost)
	isOutput := toolchain.IsOutputFile
	if isFolder || outermost != name {
		isOutput = toolchain.IsOutputFolder
	}
	isEmptied := line.TakesAllInFolder() && !ig.ignoresEverything(line)
	if isOutput(base) || isEmptied && toolchain.IsOutputFolder(path.Base(parent)) {
		return line
	}
	return nil
}

// isOutput reports whether name is or lies in ignored build output that git does not track.
func (ig *ignored) isOutput(name string) bool {
	if ig == nil {
		return false
	}
	line, outermost := ig.checkouts.match(name, false)
	return ig.asOutput(name, false, line, outermost) != nil && !ig.checkouts.tracks(name)
}

// findOutputs reads the start of each ignored file that may show a build made it, and no other that is ignored.
func (ig *ignored) findOutputs() map[string]*git.IgnoreLine {
	outputs := map[string]*git.IgnoreLine{}
	for folder, names := range ig.start.names {
		if line := ig.asMarked(folder); line != nil {
			outputs[folder] = line
		}
		for _, name := range names {
			if !toolchain.MayShowOrigin(name) {
				continue
			}
			file := path.Join(folder, name)
			if ig.start.isFolder(file) || ig.checkouts.tracks(file) {
				continue
			}
			line, outermost := ig.checkouts.match(file, false)
			if line == nil || outermost != file {
				continue
			}
			if toolchain.IsBuilt(ig.startOf(file)) {
				outputs[file] = line
			}
		}
	}
	return outputs
}

// asMarked returns the line that ignores all of a folder which a tool has marked as its own, or nil.
func (ig *ignored) asMarked(folder string) *git.IgnoreLine {
	has := func(name string) bool { return ig.start.has(folder, name) }
	isMarked := slices.ContainsFunc(toolchain.FolderMarks, has)
	// A build among the sources leaves its marks there too.
	if folder == "." || !isMarked && !has(git.IgnoreFile) || ig.checkouts.mayTrackWithin(folder) {
		return nil
	}
	own := path.Join(folder, git.IgnoreFile)
	line, outermost := ig.checkouts.match(own, false)
	if line == nil || outermost == own && !line.TakesAllInFolder() {
		return nil
	}
	if isMarked || toolchain.IsOutputFolder(path.Base(folder)) && outermost == own {
		return line
	}
	start := ig.startOf(own)
	if toolchain.IsSignedByTool(start) && slices.Contains(strings.Fields(string(start)), "*") {
		return line
	}
	return nil
}

// wouldMark reports whether a new name could make the next run take somebody's files for build output, or a checkout.
func (ig *ignored) wouldMark(name string) bool {
	folder, base := paths.Split(name)
	isMark := base == git.IgnoreFile || base == dotGit || slices.Contains(toolchain.FolderMarks, base)
	return isMark && folder != "." && len(ig.start.names[folder]) > 0 && !ig.checkouts.mayTrackWithin(folder)
}

// startOf returns nothing for what is no plain file.
func (ig *ignored) startOf(name string) []byte {
	name = filepath.Join(ig.start.dir, name)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, toolchain.OriginSize))
	return start
}
