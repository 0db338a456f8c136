package suggest

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// Advice is what would let some refused work go on.
type Advice struct {
	// Flag is quoted for a shell. It is "" if none would do, or should be proposed.
	Flag string
	// Caution says what the user must know before giving it, or why there is none.
	Caution string
}

// What a flag would mean, and why there may be none.
const (
	opensProtected  = "that name is protected, since it can make something run after the guard has gone"
	opensHooks      = "those hooks would later run unguarded; better set that key before the run, and it then passes"
	opensDenied     = "one of your own rules forbids it"
	opensCredential = "it is a credential, which the command could then use for anything"
	opensSocket     = "what listens there would act for the command, outside the guard"
	opensPrograms   = "the command could then change programs that you run later, so better do this step before the run"
	opensSettings   = "a program may later take its settings from there, and run what they name"
	noFlag          = "no flag is proposed, since what lies there may steer or harm more than this work"
)

// LikeFlag finds what a reader could take for a flag within a name.
var LikeFlag = regexp.MustCompile(`[\s\pZ]--`)

// Advise is Flags for a refusal that made some work fail. It may go further, and says what that means.
// isUsers says that the user chose the program, as with a server.
func (a *Adviser) Advise(e *audit.Event, isUsers bool) Advice {
	switch {
	case !path.IsAbs(e.Path), e.Rule.Kind == policy.Credential:
	case e.Rule.Kind == policy.Protected:
		return Advice{Caution: opensProtected}
	case !e.ByDefault():
		return Advice{}
	default:
		return grantAfterFailure(&a.run, e, isUsers).advice(&a.run)
	}
	advice := Advice{Flag: a.Flags(e)}
	switch {
	case advice.Flag == "", LikeFlag.MatchString(e.Path + e.To + cmp.Or(e.Refused, e.Target)):
		return Advice{}
	case e.Rule.Kind == policy.Credential:
		advice.Caution = opensCredential
	case strings.EqualFold(e.Key, "core.hooksPath"):
		advice.Caution = opensHooks
	case e.Rule.Kind == policy.Protected, a.isProtected(e):
		advice.Caution = opensProtected
	case !e.ByDefault():
		advice.Caution = opensDenied
	}
	return advice
}

// isProtected looks at each of the names, since the log has only the first rule that refused.
func (a *Adviser) isProtected(e *audit.Event) bool {
	for _, n := range lastingNeedsOf(e) {
		if a.protections.Decide(n.access, n.path).Rule.Kind == policy.Protected {
			return true
		}
	}
	return false
}
