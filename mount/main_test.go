package mount_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// An example cannot skip itself, or have a home of its own.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	err = errors.Join(err, os.Setenv("HOME", home), os.Unsetenv("XDG_STATE_HOME"), os.Unsetenv("XDG_CACHE_HOME"))
	if err != nil {
		panic("cannot make a throwaway HOME")
	}
	defer os.RemoveAll(home)
	flag.Parse()
	if os.Getenv("CI") != "true" && !canMount() {
		fmt.Println("mount: skipping the tests and examples, which need /dev/fuse and fusermount3")
		_ = flag.Set("test.skip", ".") // any text is valid
	}
	m.Run()
}

func canMount() bool {
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	_ = device.Close()
	_, helperErr := exec.LookPath("fusermount3")
	return err == nil && helperErr == nil
}
