package glob

import (
	"math/bits"
	"slices"
)

// Below returns the patterns that name, from dir, what p names at or below dir. There are
// none if p does not lead there, and several where a ** may or may not have ended on the way.
func (p Pattern) Below(dir string) (rests []Pattern) {
	end, _ := p.run(dir)
	for end != 0 {
		i := bits.TrailingZeros64(uint64(end))
		rests = append(rests, newPattern(slices.Clone(p.segments[i:])))
		end &^= p.enter(i) // A rest that begins with ** includes the one after that.
	}
	return rests
}

// Covering is Below for a pattern that stands for all that lies below its names too.
func (p Pattern) Covering(dir string) []Pattern {
	if p.Covers(dir) {
		return []Pattern{{}}
	}
	return p.Below(dir)
}
