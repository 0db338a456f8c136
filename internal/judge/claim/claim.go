// Package claim says what an agent's words can assert. Package wording finds that in them.
package claim

// A Finder reads an agent's words. It would rather miss a claim than invent one.
type Finder interface {
	// Claims returns the claims in a message that ends a turn.
	Claims(message string) []Statement
	// Clauses splits a goal's condition into its clauses. It drops none but a limit on turns.
	Clauses(condition string) []Statement
}

// Kind is what a statement is about.
type Kind string

// The kinds. Only a goal has the last two: a command that is to exit 0, and a clause that is not understood.
const (
	Scope   Kind = "scope"
	Edit    Kind = "edit"
	Tests   Kind = "tests"
	Check   Kind = "check"
	Commit  Kind = "commit"
	Command Kind = "command"
	Unclear Kind = "unclear"
)

// Deed is what an Edit says was done.
type Deed string

// The deeds.
const (
	Created Deed = "created"
	Changed Deed = "changed"
	Deleted Deed = "deleted"
)

// Aspect is what a Check says has passed.
type Aspect string

// The aspects. A check of the formatting counts as Lint.
const (
	Lint  Aspect = "lint"
	Types Aspect = "types"
	Build Aspect = "build"
)

// A Statement is one thing that a text asserts.
type Statement struct {
	Kind Kind
	// Text is its sentence, or in a goal its clause.
	Text string

	// Paths are as they were written. An Edit did Deed to each of them. A Scope says that
	// they did not change, or if Only is set that nothing else did.
	Paths []string
	Only  bool
	Deed  Deed
	// Avowed says that the agent plainly says that it made the Edit or the Commit, in this turn. Only such an edit may
	// be held against it. A bare bullet, a table's row, a description of a pull request or a recap can only be
	// supported. The other kinds are avowed unless they stand in such a description or recap.
	Avowed bool

	// Command is what a Command runs, or what a Tests or Check statement says was run, if it does.
	Command string
	// Some says that a Tests statement is about a part of them, such as "the auth tests". With neither this nor a
	// Command, it is about all of them.
	Some bool
	// Parts has the packages, files and tests that such a statement names, if any, as they were written.
	Parts []string
	// Aspect is set for a Check. "Lint and types pass" is two statements.
	Aspect Aspect

	// ID and Subject are those of a Commit, if it gives them. The id may be abbreviated.
	ID, Subject string
}
