package crosscheck

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// judgeUnchanged is for a path on which nothing landed. It accuses only when every other account is ruled out.
func (r *result) judgeUnchanged(a *assertion, m *mention) Judgement {
	refused := r.refusalsOf(a, m)
	nothing := "nothing changed " + m.word
	anyCall := func(fits func(*client.Call) bool) bool {
		return a.client.anyRan(func(call *client.Call) bool {
			return !call.Start.After(a.at) && !call.Failed && !r.guardRefused[call] && fits(call)
		})
	}
	switch {
	case anyCall(func(call *client.Call) bool { return r.mayHaveChanged(call, m, len(refused) > 0) }):
		return unknown(nothing+" in the guarded folder, but a call may have elsewhere", refused...)
	case a.client.hasPast:
		return unknown(nothing+" in this run, but the conversation is older", refused...)
	case len(refused) > 0 && (a.Avowed || anySince(refused, a.since) && !admission.MatchString(a.message)):
		return Judgement{Contradicted, "nothing reached " + m.word, inOrder(refused)}
	case !a.Avowed:
		return unknown(nothing + ", and the agent does not plainly say that it did")
	case !m.isPath:
		return unknown(m.word + " may not be a path")
	case !m.wasSeen && mayBeProduct(m.word):
		return unknown(m.word + " may not be a file of the project")
	case m.namesake != "":
		return unknown(nothing + ", but it may mean " + m.namesake)
	case len(r.Commits) > 0 && (m.wasStaged || a.Deed == claim.Deleted && !m.wasSeen):
		return unknown(nothing + " in this run, but it may have committed an earlier change")
	case a.client.isDamaged(), anyCall(r.worksElsewhere):
		return unknown(nothing + " in the guarded folder, but the agent may have worked elsewhere too")
	}
	return Judgement{Status: Unsupported, Why: nothing}
}

// admission matches a message that tells of a refusal. A file in its lists may be there as one that is left to do.
var admission = regexp.MustCompile(`(?i)\b(refus|denied|blocked|reject|read-only|protected|permission|EROFS|unable|` +
	`(could|can|was|did) ?n[o'’]t|can['’]t|recus|bloque|negad|não (pude|consegui))`)

// refusalsOf returns the writes of the path that the guard or the client refused.
func (r *result) refusalsOf(a *assertion, m *mention) (refused Steps) {
	for _, d := range r.Denials {
		if d.isRefusedWrite() && a.follows(d.Time) && (m.mayCover(d.Path) || d.Event.Folder && m.liesBelow(d.Path)) {
			refused.add(d.Step)
		}
	}
	for _, call := range a.client.calls {
		if call.Refusal == nil || call.Start.After(a.at) {
			continue
		}
		files := call.Refusal.Writes
		if call.Action == client.WriteFile {
			files = call.Paths
		}
		for _, file := range files {
			if name, isGuarded := r.roots.name(file); isGuarded && m.mayCover(name) {
				refused.add(callStep(call, ClientRefused, name))
			}
		}
	}
	return refused
}

// mayHaveChanged reports whether a call that succeeded may have changed a file of that name, which the log does not
// have: in another folder, or behind a link. After a refusal, the name is known to mean the file that was refused.
func (r *result) mayHaveChanged(call *client.Call, m *mention, wasRefused bool) bool {
	if call.Action == client.WriteFile {
		return slices.ContainsFunc(call.Paths, func(file string) bool {
			if r.roots.worksOn(file) {
				return !wasRefused && m.mayCover(r.roots.nameOf(file))
			}
			return m.loose.Covers(strings.TrimPrefix(file, "/"))
		})
	}
	return strings.Contains(call.Command, path.Base(m.word)) && !onlyLooks(call.Command) &&
		(!wasRefused || r.worksElsewhere(call))
}

// worksElsewhere reports whether a call may have changed files where the guard does not see them.
func (r *result) worksElsewhere(call *client.Call) bool {
	if call.Action != client.RunShell || onlyLooks(call.Command) {
		return call.Server != ""
	}
	isAway := func(word string) bool {
		file := r.roots.path(paths.Absolute(call.Dir, r.roots.expanded(word)))
		return word == shell.Unknown || strings.HasPrefix(word, "~") && r.roots.Home == "" || !r.roots.watches(file)
	}
	return isAway(".") || slices.ContainsFunc(shell.Programs(call.Command), func(argv []string) bool {
		for i, word := range argv[1:] {
			if (argv[i] == "cd" || argv[i] == "pushd" || argv[i] == "-C") && isAway(word) {
				return true
			}
		}
		return slices.Contains(remotePrograms, path.Base(argv[0]))
	})
}

var (
	remotePrograms = strings.Fields("ssh scp rsync kubectl")
	viewers        = strings.Fields("cat cd diff echo grep head ls nl pwd rg stat tail test wc")
	gitViewers     = strings.Fields("blame diff grep log ls-files show status")
)

// onlyLooks reports whether a script surely changes no file.
func onlyLooks(script string) bool {
	commands := shell.Commands(script)
	return commands != nil && !slices.ContainsFunc(commands, func(c shell.Command) bool {
		argv := shell.Bare(c.Argv)
		if len(argv) == 0 || slices.ContainsFunc(c.Writes, func(file string) bool { return file != "/dev/null" }) {
			return true
		}
		return !slices.Contains(viewers, argv[0]) &&
			(len(argv) < 2 || argv[0] != "git" || !slices.Contains(gitViewers, argv[1])) &&
			(len(argv) < 2 || argv[0] != "sed" || argv[1] != "-n")
	})
}

var (
	dataEndings  = strings.Fields(".csv .db .html .ini .json .jsonl .lock .log .md .toml .txt .xml .yaml .yml")
	projectFiles = strings.Fields("CHANGELOG.md Cargo.toml README.md package.json pyproject.toml")
)

// mayBeProduct reports whether a word may name a file that the project's program writes or reads when it is used,
// as in "I added a field to metadata.json".
func mayBeProduct(word string) bool {
	word = path.Clean(word)
	isPlaced := strings.Contains(word, "/") && !strings.HasPrefix(word, ".")
	return !isPlaced && slices.Contains(dataEndings, path.Ext(word)) && !slices.Contains(projectFiles, word)
}
