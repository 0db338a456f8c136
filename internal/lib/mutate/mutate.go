// Package mutate gives fuzz tests a fixed corpus, so that `go test` makes a quick,
// repeatable run of each.
package mutate

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Seed adds the examples to f, and count damaged copies of them.
func Seed(f *testing.F, count int, examples ...string) {
	const odd = "\x00\n\r\"'\\/*?[]{}!,.=-9\xff\xfe\xc2"
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() []byte { return []byte(examples[random.IntN(len(examples))]) }
	span := func(data []byte) (from, to int) {
		from = random.IntN(len(data) + 1)
		return from, min(len(data), from+random.IntN(1<<random.IntN(8)))
	}
	for _, example := range examples {
		f.Add([]byte(example))
	}
	for range count {
		data := pick()
		for range 1 + random.IntN(3) {
			insert := []byte{odd[random.IntN(len(odd))]}
			if other := pick(); random.IntN(2) == 0 {
				from, to := span(other)
				insert = other[from:to]
			}
			from, to := span(data)
			data = slices.Replace(data, from, to, insert...)
		}
		f.Add(data)
	}
}
