package proc

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// procArgs lays a process out as XNU's exec does.
func procArgs(exe string, argv []string, rest string) []byte {
	data := append(binary.LittleEndian.AppendUint32(nil, uint32(len(argv))), exe...)
	data = append(data, make([]byte, 8-len(exe)%8)...)
	for _, argument := range argv {
		data = append(append(data, argument...), 0)
	}
	return append(data, rest...)
}

func TestParseProcArgs(t *testing.T) {
	for _, c := range []struct {
		exe               string
		argv              []string
		rest, environment string
	}{
		{"/bin/sh", []string{"sh", "-c", ""}, "", ""},
		{"/bin/zsh", []string{"", "A=argument"}, "A=1\x00B=2\x00\x00\x00ptr_munge=\x00", "A=1\x00B=2"},
		{"./a", []string{"a", "", "b c"}, "\x00HOME=/the/loaders\x00", ""},
		{"/usr/bin/git", nil, "A=1\x00\x00", "A=1"},
	} {
		p := parseProcArgs(procArgs(c.exe, c.argv, c.rest))
		assert.Equal(t, c.exe, p.exe)
		assert.Equal(t, c.argv, p.argv(), c.exe)
		assert.Equal(t, c.environment, string(p.environment), c.exe)
	}
}

func FuzzParseProcArgs(f *testing.F) {
	f.Add([]byte("\xff\xff\xff\xff/a\x00\x00b"), "/bin/sh", "-c\x00\x00x")
	f.Add([]byte{1, 0}, "1234567", "")
	f.Fuzz(func(t *testing.T, data []byte, exe, arguments string) {
		p := parseProcArgs(data)
		assert.LessOrEqual(t, len(p.exe)+len(p.arguments)+len(p.environment), len(data))

		exe = strings.ReplaceAll(exe, "\x00", "")
		whole := procArgs(exe, strings.Split(arguments, "\x00"), "A=1\x00\x00")
		assert.Equal(t, program{exe, []byte(arguments + "\x00"), []byte("A=1")}, parseProcArgs(whole))
		cut := parseProcArgs(whole[:len(data)%len(whole)])
		assert.True(t, strings.HasPrefix(arguments+"\x00", string(cut.arguments)), "a part invents nothing")
	})
}
