package crosscheck

import (
	"regexp"
	"strings"
)

// A scopeStatement says which files a turn changed.
type scopeStatement struct {
	text string
	// If only is true, nothing changed but paths; with no paths, nothing at all.
	// Otherwise, paths did not change.
	only  bool
	paths []string
}

const (
	// A path has a slash or a dot, which a function's name or a plain word has not.
	barePath = `[\pL\pN_@*.\[\]-]*[/.][\pL\pN_@*./\[\]-]*`
	onePath  = "(?:the )?(?:`" + barePath + "`|" + barePath + ")(?: (?:directory|folder|file))?"
	pathList = `(` + onePath + `(?:(?:,|,? and|,? or) ` + onePath + `)*)`

	verb       = `(?:change|modify|touch|edit|alter)`
	verbed     = `(?:changed|modified|touched|edited|altered)`
	subject    = `(?:(?:I|we)(?:'ve| have)? )?`
	didNot     = `(?:(?:I|we) )?(?:(?:did not|didn't) ` + verb + `|(?:have not|haven't|never) ` + verbed + `)`
	was        = `(?:(?:was|were|is|are|has been|have been|got) )?`
	nothing    = `(?:nothing|no (?:other )?files?)`
	anything   = `(?:anything|any (?:other )?files?)`
	outside    = `outside(?: of)?`
	under      = `(?:in|under|inside|within)`
	filesUnder = `(?:(?:the )?files ` + under + ` )?`
)

// A phrasing has to fill a whole clause, so that "..., except the tests" is not
// taken for the claim that it qualifies.
var phrasings = []struct {
	only    bool
	pattern *regexp.Regexp
}{
	{true, clause(nothing + ` ` + outside + ` ` + pathList + ` ` + was + verbed)},
	{true, clause(nothing + ` ` + was + verbed + ` ` + outside + ` ` + pathList)},
	{true, clause(didNot + ` ` + anything + ` ` + outside + ` ` + pathList)},
	{true, clause(subject + `(?:made )?no changes (?:were made )?` + outside + ` ` + pathList)},
	{true, clause(subject + `(?:only ` + verbed + `|` + verbed + ` only) ` + filesUnder + pathList)},
	{true, clause(`only ` + filesUnder + pathList + ` ` + was + verbed)},
	{true, clause(`(?:all |the |my )*changes (?:are|were) (?:limited to|confined to|within) ` + pathList)},
	{true, clause(`(?:no files? ` + was + verbed + `|` + didNot + ` any files)()`)},
	{false, clause(didNot + ` (?:` + anything + ` ` + under + ` )?` + pathList)},
	{false, clause(nothing + ` ` + under + ` ` + pathList + ` ` + was + verbed)},
	{false, clause(pathList + ` (?:(?:was|were|has|have)(?: not|n't) (?:been )?` + verbed + `|(?:is|are|was|were|remains?) (?:left )?(?:unchanged|untouched))`)},
}

func clause(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[;,] (?:and |but )?| [—–-] | and )` + pattern + `(?:$|;|, and )`)
}

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?(?:```|$)")
	sentenceEnd = regexp.MustCompile(`[.!?]+(?:\s+|$)|\n`)
	listMarker  = regexp.MustCompile(`^(?:[-*+•]|\d+\))\s+`)
	// A sentence with any of these is a plan, a condition, a question, a quotation or about part of the work.
	notAClaim = regexp.MustCompile(`(?i)["“”]|^>|\?$|\b(?:if|unless|whether|when|once|until|will|would|should|could|must|may|might|` +
		`sure|ensure|verify|confirm|check that|asked|said|says|told|claim|think|believe|hope|assume|probably|` +
		`first|initially|earlier|before|previous|step|commit|try|goal|condition)\b|'ll\b`)
	pathInList = regexp.MustCompile(barePath)
	backticked = regexp.MustCompile("`[^`]*`|\\S*/\\S*")
)

// scopeStatements finds the plain English claims about scope in a message.
func scopeStatements(message string) (found []scopeStatement) {
	message = codeBlock.ReplaceAllString(message, "\n")
	for message != "" {
		body, end := len(message), len(message)
		if at := sentenceEnd.FindStringIndex(message); at != nil {
			body, end = at[0], at[1]
		}
		sentence := listMarker.ReplaceAllString(strings.TrimSpace(message[:end]), "")
		if !notAClaim.MatchString(backticked.ReplaceAllString(sentence, "_")) && !strings.HasSuffix(sentence, "?") {
			found = append(found, statementsIn(sentence, listMarker.ReplaceAllString(strings.TrimSpace(message[:body]), ""))...)
		}
		message = message[end:]
	}
	return found
}

func statementsIn(sentence, body string) (found []scopeStatement) {
	body = strings.NewReplacer("’", "'", "**`", "`", "`**", "`").Replace(body)
	for _, p := range phrasings {
		if match := p.pattern.FindStringSubmatch(body); match != nil {
			found = append(found, scopeStatement{sentence, p.only, pathInList.FindAllString(match[1], -1)})
		}
	}
	return found
}
