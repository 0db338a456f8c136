// Package wording finds what an agent's words assert, by rules alone.
package wording

// Finder is a claim.Finder for English and Portuguese.
type Finder struct{}
