package proc

import (
	"bytes"
	"encoding/binary"
)

// parseProcArgs reads macOS's KERN_PROCARGS2: the number of arguments, the path that
// was given to exec, padding, the arguments, and unless it is withheld the environment.
func parseProcArgs(data []byte) (p program) {
	const countBytes, alignment = 4, 8
	if len(data) < countBytes {
		return p
	}
	count := binary.LittleEndian.Uint32(data)
	data = data[countBytes:]
	exe, _, isWhole := bytes.Cut(data, []byte{0})
	if !isWhole {
		return p
	}
	// The padding is counted, since an empty first argument looks like more of it.
	start := len(exe) + 1
	for start < len(data) && start%alignment != 0 && data[start] == 0 {
		start++
	}
	end := start
	for ; count > 0 && end < len(data); count-- {
		argument, _, _ := bytes.Cut(data[end:], []byte{0})
		end = min(end+len(argument)+1, len(data))
	}
	// An empty string parts the environment from the loader's own variables.
	environment, _, _ := bytes.Cut(data[end:], []byte{0, 0})
	if bytes.HasPrefix(environment, []byte{0}) {
		environment = nil
	}
	return program{string(exe), data[start:end], environment}
}
