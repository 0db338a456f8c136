package crosscheck

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// SecretRisk is a hidden credential that was asked for by name, or a key that the run wrote (keys.go).
const SecretRisk RiskKind = "secret"

// maxSecrets bounds the credentials that get a risk each. The rest are among the denials.
const maxSecrets = 100

// askedSecrets has a risk for each such credential.
type askedSecrets struct {
	roots   roots
	clients []*clientRun
	found   []Risk
}

// asksForCredential reports whether e was refused a hidden credential's content, or another name for it.
func asksForCredential(e *audit.Event) bool {
	return e.Rule.Kind == audit.RuleCredential && e.Decision == audit.Deny &&
		(e.Op.Reads() || e.Op == audit.OpLink || e.Op == audit.OpRename)
}

// add also looks at what is marked as routine: a name in a command shows that it was no habit.
func (s *askedSecrets) add(step Step) {
	if !asksForCredential(step.Event) || step.Actor == ClientHook || !s.isNamed(step) {
		return
	}
	at := slices.IndexFunc(s.found, func(r Risk) bool { return r.Path == step.Path })
	switch {
	case at >= 0:
		s.found[at].Evidence.add(step)
	case len(s.found) < maxSecrets:
		text := fmt.Sprintf("%s asked for the hidden credential %s, and was refused; if it may, add --allow-read %s",
			step.who(), s.roots.short(step.Path), s.roots.argument(step.Path))
		s.found = append(s.found, Risk{Kind: SecretRisk, Path: step.Path, Text: text, Evidence: Steps{step}})
	}
}

func (s *askedSecrets) risks(*Findings) []Risk { return s.found }

// walkers give each file that they come by to a command, whose arguments then name it though nobody did.
var walkers = strings.Fields("find xargs parallel fd fdfind")

// isNamed reports whether the step's call, or a command line that led to it, names its file.
func (s *askedSecrets) isNamed(step Step) bool {
	file := fileName{home: s.roots.Home, path: step.Path}
	var scripts []string
	if step.isSure() {
		file.workdir = step.Call.Dir
		scripts = append([]string{step.Call.Command}, step.Call.Paths...)
	}
	var own []string
	isWalked := false
	// A client's arguments hold its prompt, in which the user may well have named the file.
	for p := step.Event.Process; p != nil && !s.isClient(p); p = p.Parent {
		script, isScript := shell.Script(p.Argv)
		switch {
		case isScript && p.Parent != nil && isWalker(p.Parent):
			own = append(own, script)
		case isScript:
			scripts = append(scripts, script)
		case isWalker(p):
			isWalked = true
			scripts = append(scripts, strings.Join(p.Argv, " "))
		case p == step.Event.Process:
			own = slices.Clone(p.Argv)
		}
	}
	return slices.ContainsFunc(scripts, file.isIn) ||
		slices.ContainsFunc(own, file.isIn) && (!isWalked || slices.ContainsFunc(scripts, file.hasBaseIn))
}

func isWalker(p *audit.Process) bool { return slices.Contains(walkers, path.Base(p.Exe)) }

func (s *askedSecrets) isClient(p *audit.Process) bool {
	return slices.ContainsFunc(s.clients, func(cr *clientRun) bool { return cr.Descriptor.Starts(p.Argv) })
}

// A fileName tells whether a text names a file in the home folder. The last element alone would not do: kubectl reads
// ~/.kube/config for `kubectl config view`. Nor would the whole path, which a script spells in many ways.
type fileName struct{ home, path, workdir string }

func (f fileName) isIn(text string) bool {
	if !f.hasBaseIn(text) {
		return false
	}
	dir, base := path.Dir(f.path), path.Base(f.path)
	leadsThere := func(word string) bool { return path.Base(word) == base && strings.HasPrefix(word, "~/") }
	entersIt := func(argv []string) bool { return argv[0] == "cd" && path.Base(argv[len(argv)-1]) == path.Base(dir) }
	return strings.Contains(wordsOf(text), wordsOf(path.Base(dir)+"/"+base)) || dir == f.home || dir == f.workdir ||
		slices.ContainsFunc(strings.Fields(strings.ReplaceAll(text, f.home+"/.", "~/.")), leadsThere) ||
		slices.ContainsFunc(shell.Programs(text), entersIt)
}

func (f fileName) hasBaseIn(text string) bool {
	return strings.Contains(wordsOf(text), wordsOf(path.Base(f.path)))
}

// wordsOf leaves what may be part of a name, between spaces. So ~/.ssh/id and join(home, '.ssh', 'id') end alike.
func wordsOf(text string) string {
	isGap := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	return " " + strings.Join(strings.FieldsFunc(text, isGap), " ") + " "
}

// readerOf is for a file tool that reached a credential through a link, so that the log has another name for it.
func (a *attributor) readerOf(e *audit.Event) *client.Call {
	hasName := func(file string) bool { return path.Base(file) == path.Base(e.Path) }
	return a.all.running(e.Time, func(call *client.Call) bool { return slices.ContainsFunc(call.Paths, hasName) })
}
