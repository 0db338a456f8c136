// Package lists holds the helpers that package slices lacks.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// Without is slices.DeleteFunc on a copy.
func Without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), drop)
}

// Abbreviate names up to limit items for a sentence, as in "a, b and 3 more".
func Abbreviate[S ~string](items []S, limit int) string {
	var shown []string
	for _, item := range items[:min(len(items), limit)] {
		shown = append(shown, string(item))
	}
	text := strings.Join(shown, ", ")
	if len(items) > limit {
		text += fmt.Sprintf(" and %d more", len(items)-limit)
	}
	return text
}
