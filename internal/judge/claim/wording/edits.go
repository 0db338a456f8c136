package wording

import "github.com/roguard/roguard/internal/judge/claim"

const (
	// What may follow a path. A noun may not: "the config.yaml loader" is not that file.
	edge = `(?: $ | (?: to | for | with | link | and | comma | by | then | at | caveat | they | new | nothing | frame | gerund ANY ) )`
	// After these, "added X" and "removed X" are about a mention of X.
	notAMention = `(?: $ | (?: for | with | link | and | comma | then | at | caveat | they | new | gerund ANY | to (?: other | change | left | ran | made | frame ) ) )`
	aFile       = `(?: (?: THE | number | new | other | gerund | code | tests | document | docs ){0,4} (?: file | document ) (?: new | other )? (?: at | comma | colon )? | THE? (?: new | other | gerund ){1,2} )?`
	namedAs     = `(?: THE (?: number | new | other ){0,3} (?: file | document ) (?: comma | at )? )?`
	did         = `^ I only? `
	passive     = `(?: was then? | then? )`
	// A passive verb's tail must not name another doer or another time.
	byMe = `(?: $ | (?: to | for | with | and | comma | then | gerund ) )`
	more = `( (?: (?: comma | comma? and ) THINGS (?: in | to ) PATHS )* )`
)

// An editRule gives a deed for each of its groups. The first rule that matches a clause decides.
type editRule struct {
	rule  rule
	deeds []claim.Deed
}

func edit(pattern string, deeds ...claim.Deed) editRule { return editRule{newRule(pattern), deeds} }

var editRules = []editRule{
	edit(did+`(?: renamed | moved ) from? ( PATH ) (?: to | for | into ) ( PATH )`+edge, claim.Deleted, claim.Created),
	edit(`^ ( PATH )`+passive+`(?: renamed | moved ) (?: to | for | into ) ( PATH )`+byMe, claim.Deleted, claim.Created),
	edit(did+`moved THINGS from ( PATH ) (?: to | for | into ) THE new file? ( PATH )`+edge, claim.Changed, claim.Created),
	edit(did+`moved THINGS from ( PATH ) (?: to | for | into ) ( PATH )`+edge, claim.Changed, claim.Changed),
	edit(did+`(?: moved | added | created | applied ) THINGS (?: to | for | into | in ) THE? (?: new file? | file new ) comma? ( PATH )`+edge, claim.Created),
	edit(did+`(?: moved | added | created ) THINGS (?: to | for | into | in ) ( path ) (?: new file? | file new )`+edge, claim.Created),
	edit(did+`created THE (?: new | other ){0,3} document (?: new | other ){0,2} (?: to | in | at ) ( PATH )`+edge, claim.Created),
	edit(did+`moved THINGS (?: to | for | into ) ( PATH )`+edge, claim.Changed),
	edit(did+`(?: changed | revised ) (?: all | in | THE? number file comma? )? ( PATHS )`+edge, claim.Changed),
	edit(did+`(?: added THINGS (?: to | theOrTo | into ) | applied THINGS into ) ( PATHS )`+more+edge, claim.Changed, claim.Changed),
	edit(did+`deleted THINGS from ( PATHS )`+edge, claim.Changed),
	edit(did+`created`+aFile+`( PATHS ) (?: in | from |`+edge+`)`, claim.Created),
	edit(did+`made THE new (?: file | document ) (?: comma | at )? ( PATH )`+edge, claim.Created),
	edit(did+`added`+aFile+`( PATHS )`+notAMention, claim.Created),
	edit(did+`deleted all?`+aFile+`( PATHS )`+notAMention, claim.Deleted),
	edit(did+`(?: created | added ) THE? (?: new | other | tests ){0,3} file (?: new | other )? in ( PATH )`+edge, claim.Created),
	edit(did+`created THE (?: new | other | tests | docs ){1,3} at ( PATH )`+edge, claim.Created),
	edit(did+`VERB (?: they | THINGS ) (?: in | part of ) ( PATHS )`+more+edge, claim.Changed, claim.Changed),
	edit(did+`(?: changed | revised ) THINGS? part (?: other | code )? from ( PATHS )`+edge, claim.Changed),
	edit(did+`(?: changed | revised ) THINGS at ( PATHS )`+edge, claim.Changed),
	edit(did+`made THINGS in ( PATHS ) $ `, claim.Changed),
	edit(did+`made (?: THE | other | number )* (?: change | changes ) (?: to | in ) ( PATHS )`+edge, claim.Changed),
	edit(`^ in ( PATH ) comma? I VERB NOUN`, claim.Changed),
	edit(`^ ( PATHS )`+passive+`(?: changed | revised )`+byMe, claim.Changed),
	edit(`^ `+namedAs+` ( PATHS ) comma?`+passive+`(?: created`+byMe+`| added`+notAMention+`)`, claim.Created),
	edit(`^`+namedAs+`( PATHS ) comma?`+passive+`deleted`+notAMention, claim.Deleted),
	edit(`^ was (?: changed | revised ) ( PATHS )`+byMe, claim.Changed),
	edit(`^ was (?: created | added ) ( PATHS )`+notAMention, claim.Created),
	edit(`^ was deleted ( PATHS )`+notAMention, claim.Deleted),
	edit(`^ (?: THINGS was | was ) then? (?: added THINGS? (?: to | in ) | deleted THINGS? from | (?: changed | revised | applied ) THINGS? in ) ( PATHS )`+byMe, claim.Changed),
}

var (
	// In "the check in X and a test in Y", these are the paths that were changed.
	changedPlace = newRule(`(?: in | to ) ( PATHS ) ( ANY* )`)
	hasVerb      = newRule(`VERB | made`)
	// In a passive clause these say that it was somebody else, or some other time.
	notByMe = newRule(`^ (?: NOUN | comma | and )+ was? then? VERB (?: (?: NOUN | in | with | link | for )* | to PATH ) (?: by | frame )`)
)

func editsOf(clause phrase) (found []claim.Statement) {
	if !clause.has(path) || !hasVerb.matches(clause) || notByMe.matches(clause) {
		return nil
	}
	for _, r := range editRules {
		groups := r.rule.find(clause)
		if groups == nil {
			continue
		}
		for i, deed := range r.deeds {
			found = withEdit(found, deed, pathsOf(groups[i+1]))
		}
		return intoFolder(found)
	}
	return nil
}

func pathsOf(group phrase) (paths []string) {
	if onlyPaths.matches(group) {
		return group.texts(path)
	}
	for m := changedPlace.find(group); m != nil; m = changedPlace.find(m[2]) {
		paths = append(paths, m[1].texts(path)...)
	}
	return paths
}

func withEdit(edits []claim.Statement, deed claim.Deed, paths []string) []claim.Statement {
	switch last := len(edits) - 1; {
	case paths == nil:
	case last >= 0 && edits[last].Deed == deed:
		edits[last].Paths = append(edits[last].Paths, paths...)
	default:
		edits = append(edits, claim.Statement{Kind: claim.Edit, Deed: deed, Paths: paths, Avowed: true})
	}
	return edits
}

// intoFolder corrects "moved a.py to lib/", which does not say that lib/ is new.
func intoFolder(edits []claim.Statement) []claim.Statement {
	if len(edits) == 2 && edits[1].Deed == claim.Created &&
		fileName().MatchString(edits[0].Paths[0]) && !fileName().MatchString(edits[1].Paths[0]) {
		return edits[:1]
	}
	return edits
}
