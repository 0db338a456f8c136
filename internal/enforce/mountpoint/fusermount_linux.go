package mountpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/enforce/fdpass"
	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// fusermountPaths replaces PATH, which may hold folders that an agent can write.
var fusermountPaths = []string{
	"/usr/bin/fusermount3", "/bin/fusermount3", "/usr/local/bin/fusermount3", "/run/wrappers/bin/fusermount3",
}

const fusermountTimeout = 30 * time.Second

// mountWithHelper mounts through the set-uid fusermount3, which sends back the device.
func mountWithHelper(source, target string) (*os.File, error) {
	ours, theirs, err := fdpass.Pair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = ours.Close() }()
	err = fusermount(theirs, "-o", "default_permissions,noatime,subtype="+subtype+",fsname="+source, "--", target)
	_ = theirs.Close()
	if err != nil {
		fix := "mount on a folder that you can write"
		if strings.Contains(err.Error(), "username") {
			fix = fmt.Sprintf("add an account for uid %d to /etc/passwd", os.Getuid())
		}
		return nil, fmt.Errorf("%w; %s", err, fix)
	}
	device, err := ours.ReceiveOne()
	if err != nil {
		return nil, errors.New("fusermount3 sent no descriptor; reinstall the fuse3 package")
	}
	return device, nil
}

func fusermount(reply *os.File, args ...string) error {
	for _, path := range fusermountPaths {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), fusermountTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Dir = "/"
		cmd.Env = []string{"_FUSE_COMMFD=3"}
		cmd.ExtraFiles = []*os.File{reply}
		output, err := cmd.CombinedOutput()
		if err == nil {
			return nil
		}
		// The helper has one exit status for every failure, so only its words tell them apart.
		said := strings.Join(strings.Fields(string(output)), " ")
		err = fmt.Errorf("%s (%w)", said, err)
		words := strings.ToLower(said)
		if strings.Contains(words, "permission") || strings.Contains(words, "not permitted") {
			return obstacle.Errorf(obstacle.FusermountRefused, "%v", err)
		}
		return err
	}
	return obstacle.Errorf(obstacle.NoFusermount, "fusermount3 is not installed: install the fuse3 package")
}
