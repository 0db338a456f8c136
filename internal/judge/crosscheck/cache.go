package crosscheck

import (
	"maps"
	"weak"

	"github.com/roguard/roguard/audit"
)

const sweepEvery = 4096

// A processCache holds a value for each process, without keeping one alive that the log's reader has let go of.
type processCache[T any] struct {
	values  map[weak.Pointer[audit.Process]]T
	sweepAt int
	// Events come in bursts from one process.
	last      *audit.Process
	lastValue T
}

// of works out p's value from its parent's, once. That of no process is the zero value.
func (c *processCache[T]) of(p *audit.Process, derive func(p *audit.Process, parent T) T) (value T) {
	if p == nil {
		return value
	}
	if p == c.last {
		return c.lastValue
	}
	key := weak.Make(p)
	value, known := c.values[key]
	if !known {
		value = derive(p, c.of(p.Parent, derive))
		if c.values == nil {
			c.values = map[weak.Pointer[audit.Process]]T{}
		}
		c.values[key] = value
		if len(c.values) > c.sweepAt {
			maps.DeleteFunc(c.values, func(p weak.Pointer[audit.Process], _ T) bool { return p.Value() == nil })
			c.sweepAt = len(c.values) + sweepEvery
		}
	}
	c.last, c.lastValue = p, value
	return value
}

// A memo holds the answers to a question that is asked often.
type memo[Key comparable, Value any] map[Key]Value

func (m memo[Key, Value]) of(key Key, answer func() Value) Value {
	value, known := m[key]
	if !known {
		value = answer()
		m[key] = value
	}
	return value
}
