package git

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An update is one line of a refFile: a ref came to point at id.
type update struct {
	line, ref, id string
	// The rest is known only from a reflog.
	previous string
	time     int64
	action   action
	// root is the working tree whose HEAD the reflog is about, if any.
	root string
}

// An action is what a reflog says moved a ref.
type action int

const (
	pointed    action = iota // at a commit from anywhere: checkout, reset, branch, or no reflog
	setByHand                // update-ref, which is how plumbing publishes a commit
	pushed                   // to a remote
	fetched                  // from a remote
	committed                // this action and those below it make the commit
	pullMerged               // with fetched commits as its further parents
	copied                   // by rebase, cherry-pick or am
	amended
	squashed
)

func (a action) makesCommit() bool { return a >= committed }

// updates reads a refFile's content. Symbolic refs, comments and deletions name no object, and are skipped.
func (r refFile) updates(content string) iter.Seq[update] {
	if r.format == reftableList {
		return r.updatesInTables(content)
	}
	return func(yield func(update) bool) {
		if r.format == packedRefs {
			packed := ParsePacked(content)
			for _, name := range slices.Sorted(maps.Keys(packed)) {
				if !yield(update{line: packed[name] + name, ref: name, id: packed[name]}) {
					return
				}
			}
			return
		}
		for line := range strings.Lines(content) {
			e := update{line: line, ref: r.ref, id: strings.TrimSpace(line)}
			if r.format == reflog {
				header, message, _ := strings.Cut(e.id, "\t")
				fields := strings.Fields(header)
				if len(fields) < 4 {
					continue
				}
				e.previous, e.id = fields[0], fields[1]
				e.action = actionOf(message)
				e.time, _ = strconv.ParseInt(fields[len(fields)-2], 10, 64)
			}
			e.id = strings.ToLower(e.id)
			if IsID(e.id) && !yield(e) {
				return
			}
		}
	}
}

// updatesInTables reads a reftable as the files that it stands for. One that is damaged has none.
func (r refFile) updatesInTables(content string) iter.Seq[update] {
	var all []update
	if stack, err := parseTables(content); err == nil {
		files := filesOf(stack)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			ref, isLog := strings.CutPrefix(name, "logs/")
			f := refFile{format: looseRef, ref: ref}
			if isLog {
				f.format = reflog
			}
			isHistory := func(start string) bool { return strings.HasPrefix(ref, start) }
			if ref != r.ref && !slices.ContainsFunc([]string{branches, tags, remotes}, isHistory) {
				continue
			}
			for e := range f.updates(files[name]) {
				e.line = name + " " + e.line
				all = append(all, e)
			}
		}
	}
	return slices.Values(all)
}

// actionOf reads a message such as "pull --rebase (pick): Subject". Git does not translate these.
func actionOf(message string) action {
	command, detail, _ := strings.Cut(message, ": ")
	verb, _, _ := strings.Cut(command, " ")
	_, step, _ := strings.Cut(command, " (")
	switch step {
	case "amend)":
		return amended
	case "squash)", "fixup)":
		return squashed
	case "pick)", "reword)", "edit)", "continue)", "cherry-pick)":
		return copied
	case "merge)", "initial)":
		return committed
	}
	merged := strings.HasPrefix(detail, "Merge made by")
	switch {
	case message == "":
		return setByHand
	case message == "update by push":
		return pushed
	case verb == "commit", verb == "revert", verb == "merge" && merged:
		return committed
	case verb == "am" && command == verb, verb == "cherry-pick" && detail != "fast-forward":
		return copied
	case verb == "pull" && merged:
		return pullMerged
	case verb == "pull" && (step == "start)" || detail == "Fast-forward"),
		verb == "fetch", verb == "clone", message == "initial pull":
		return fetched
	}
	return pointed
}
