// Package claim finds what an agent's words assert, by rules alone. It would
// rather miss a claim than invent one.
package claim

// Kind is what a statement is about.
type Kind string

// The kinds. Only a goal has the last two: a command that is to exit 0, and a clause that no rule understands.
const (
	Scope   Kind = "scope"
	Edit    Kind = "edit"
	Tests   Kind = "tests"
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
	// Command is what a Command runs, or what a Tests statement says was run, if it does.
	Command string
	// Some says that a Tests statement is about a part of them, such as "the auth tests".
	Some bool
}
