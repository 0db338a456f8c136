package mount_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/roguard/roguard/internal/lib/testhome"
)

// An example cannot skip itself, or have a home of its own.
func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv("CI") != "true" && !canMount() {
		fmt.Println("mount: skipping the tests and examples, which need /dev/fuse and fusermount3")
		_ = flag.Set("test.skip", ".") // any text is valid
	}
	testhome.Run(m)
}

func canMount() bool {
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	_ = device.Close()
	_, helperErr := exec.LookPath("fusermount3")
	return err == nil && helperErr == nil
}
