package clients

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

const oldestNode = 20

func checkTools() error {
	check := exec.CommandContext(context.Background(), "../../.ci/setup", "--check", "mounts", "clients")
	if output, err := check.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	// The clients read these whatever HOME is, and would run the hooks in them.
	for _, folder := range []string{"/etc/claude-code", "/etc/codex", "/etc/gemini-cli"} {
		if _, err := os.Lstat(folder); err == nil {
			return fmt.Errorf("the settings in %s would apply to the clients under test. Use a container or another machine", folder)
		}
	}
	return nil
}

// checkMachine tries what the ordinary user needs, so that a lack is named once instead of failing every test.
func checkMachine() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, need := range []struct{ advice, script string }{
		{"The tests need /dev/fuse. Run them as root, or: sudo chmod 666 /dev/fuse", ": <>/dev/fuse"},
		{userNamespaceAdvice, "unshare --user --map-root-user --mount --pid --fork --mount-proc true"},
		{
			fmt.Sprintf("The tests need Node.js %d or later, where an ordinary user can run it", oldestNode),
			fmt.Sprintf(`node -e 'console.log(process.version); process.exit(+(parseInt(process.versions.node) < %d))'`, oldestNode),
		},
	} {
		if output, err := exec.CommandContext(ctx, "sh", "-c", need.script).CombinedOutput(); err != nil {
			return fmt.Errorf("%s (%w)\n%s", strings.TrimSpace(string(output)), err, need.advice)
		}
	}
	return nil
}

const userNamespaceAdvice = "The tests need unprivileged user namespaces. On Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
