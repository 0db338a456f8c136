package crosscheck

import (
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
)

// This file reads what programs print when they are refused. It takes from the text one path at most for each error.
// A socket or a variable must be one that the run's header lists.

const (
	maxComplaints    = 50
	maxComplaintSize = 2000
	// causeDistance is how far below its subject an error may stand, as it does after Cargo's "Caused by:".
	causeDistance = 4
)

// SSHAgent is the Name of the HiddenSocket that ssh finds by that variable, and whose path it does not print.
const SSHAgent = "SSH_AUTH_SOCK"

var (
	bareError = regexp.MustCompile(`^\PL*(Read-only file system|Permission denied)`)
	noAgent   = regexp.MustCompile(`Permission denied \(publickey|connecting to agent|your authentication agent`)
	noAWSKey  = regexp.MustCompile(`Unable to locate credentials|Could not load credentials|NoCredentialProviders`)

	// A path is in quotes, or else runs up to what follows it in a message.
	pathInError = regexp.MustCompile(`['"‘“` + "`" + `]((?:~|\.\.)?/[^'"’”` + "`" + `]*)['"’”` + "`" + `]` +
		`|(?:^|[ (=])((?:~|\.\.)?/.*?)(?::(?: |$)| \((?:Read|Perm|Oper)| -> | to /|$)`)
	// Perl ends an error with the place in its script.
	perlsPlace = regexp.MustCompile(` at \S+ line \d+\.$`)
	colour     = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// Complaints returns the lines of a program's output that may tell of a refusal, each with its subject.
func Complaints(run *audit.Header, output string) string {
	var kept []string
	lines := strings.Split(colour.ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if errorIn(line) == "" && socketsIn(run, line) == nil && variablesIn(run, line) == nil {
			continue
		}
		for above := i - 1; bareError.MatchString(line) && above >= max(0, i-causeDistance); above-- {
			if subjectOf(lines[above]) != "" {
				line = strings.TrimSpace(lines[above]) + ": " + line
			}
		}
		if len(kept) < maxComplaints && len(line) <= maxComplaintSize {
			kept = appendNew(kept, strings.ToValidUTF8(line, "\uFFFD")+"\n")
		}
	}
	return strings.Join(kept, "")
}

func hasError(output string) bool { return errorIn(output) != "" }

// errorIn returns "" for a text that has neither of the errors with which a path is refused.
func errorIn(text string) UnloggedKind {
	has := func(words string) bool { return strings.Contains(text, words) }
	switch {
	// Node's recursive mkdir loses the error, and says that the folder which it could not make is missing.
	case has("ead-only file system"), has("EROFS"), has("ENOENT: no such file or directory, mkdir '"):
		return ReadOnlyPath
	case has("ermission denied"), has("EACCES"), has("peration not permitted"):
		return DeniedPath
	}
	return ""
}

// subjectOf returns the last path in a line that starts outside the working folder, or "". That of a copy or a move
// is its target.
func subjectOf(line string) string {
	// A shell, like many programs, begins with its own path. Only the part before the error is its subject.
	parts := strings.Split(perlsPlace.ReplaceAllString(strings.TrimSpace(line), ""), ": ")
	for i := range len(parts) - 2 {
		if strings.HasPrefix(parts[i], "/") {
			parts[i] = ""
		}
	}
	line = strings.Join(parts, ": ")
	var last string
	for at := 0; ; {
		match := pathInError.FindStringSubmatchIndex(line[at:])
		if match == nil {
			return last
		}
		// Only one of the two groups has matched, and the other's indexes are negative.
		start, end := at+max(match[2], match[4]), at+max(match[3], match[5])
		last, at = line[start:end], min(end+1, len(line))
	}
}

func socketsIn(run *audit.Header, line string) (sockets []string) {
	for _, socket := range run.Hidden {
		if strings.Contains(line, socket) {
			sockets = append(sockets, socket)
		}
	}
	if len(run.Hidden) > 0 && noAgent.MatchString(line) {
		sockets = append(sockets, SSHAgent)
	}
	return sockets
}

func variablesIn(run *audit.Header, text string) []string {
	if len(run.Withheld) == 0 {
		return nil
	}
	words := strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	names := lists.Without(run.Withheld, func(name string) bool {
		return !slices.Contains(words, name) && (!strings.HasPrefix(name, "AWS_") || !noAWSKey.MatchString(text))
	})
	return append([]string(nil), names...)
}
