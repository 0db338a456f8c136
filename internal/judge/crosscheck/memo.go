package crosscheck

import (
	"maps"
	"weak"

	"github.com/roguard/roguard/audit"
)

const sweepEvery = 4096

// A memo holds something about each process, without keeping one alive that the log's reader has let go of.
type memo[T any] struct {
	values  map[weak.Pointer[audit.Process]]T
	sweepAt int
	// Events come in bursts from one process.
	last      *audit.Process
	lastValue T
}

// of works out p's value from its parent's, once. That of no process is the zero value.
func (m *memo[T]) of(p *audit.Process, derive func(p *audit.Process, parent T) T) (value T) {
	if p == nil {
		return value
	}
	if p == m.last {
		return m.lastValue
	}
	key := weak.Make(p)
	value, known := m.values[key]
	if !known {
		value = derive(p, m.of(p.Parent, derive))
		if m.values == nil {
			m.values = map[weak.Pointer[audit.Process]]T{}
		}
		if m.values[key] = value; len(m.values) > m.sweepAt {
			maps.DeleteFunc(m.values, func(p weak.Pointer[audit.Process], _ T) bool { return p.Value() == nil })
			m.sweepAt = len(m.values) + sweepEvery
		}
	}
	m.last, m.lastValue = p, value
	return value
}
