package clients

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const cacheVariable = "ROGUARD_TEST_CLIENTS_CACHE"

var (
	errRefused = errors.New("the npm registry refused or is unreachable")
	// Not E404 or ETARGET: a mistyped pin must fail, not skip for ever.
	refusedCode = regexp.MustCompile(`(?m)^npm (?:error|ERR!) code (E40[137]|E429|E451|E5\d\d|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|` +
		`E(?:NET|HOST)UNREACH|ETIMEDOUT|E(?:CONNECTION|IDLE|RESPONSE)TIMEOUT|ERR_SOCKET_TIMEOUT|FETCH_ERROR)$`)
)

// installAll links each client into scratch, and returns why it left any out.
func installAll(ctx context.Context) (refusals []error, err error) {
	cache, err := cacheFolder()
	if err != nil {
		return nil, err
	}
	wanted := append(slices.Clip(everyClient), olderClaude)
	if *onlyClaude {
		wanted = []*client{claude}
	}
	for _, c := range wanted {
		folder := filepath.Join(cache, c.folder())
		if !exists(filepath.Join(folder, c.program)) {
			fmt.Printf("clients: installing %s in %s\n", c.npm, folder)
			if err := c.install(ctx, folder, os.Environ()); errors.Is(err, errRefused) {
				refusals = append(refusals, err)
				continue
			} else if err != nil {
				return nil, err
			}
		}
		if err := os.Symlink(folder, inScratch("clients", c.folder())); err != nil {
			return nil, err
		}
	}
	return refusals, nil
}

func cacheFolder() (string, error) {
	if folder := os.Getenv(cacheVariable); folder != "" {
		return filepath.Abs(folder)
	}
	if os.Geteuid() == 0 {
		return "/var/cache/roguard-test-clients", nil // root's home is closed to the ordinary user
	}
	folder, err := os.UserCacheDir()
	return filepath.Join(folder, "roguard-test-clients"), err
}

// install gives folder its name only once it is whole.
func (c *client) install(ctx context.Context, folder string, env []string) error {
	cache, pin := filepath.Dir(folder), c.npm+"@"+c.version
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(cache, "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)

	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	npm := exec.CommandContext(ctx, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier",
		"--color=false", "--loglevel=error", "--fetch-timeout=120000", "--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=5000",
		"--prefix", partial, pin)
	npm.Dir, npm.Env, npm.WaitDelay = partial, env, time.Second
	if output, err := npm.CombinedOutput(); err != nil {
		if code := refusedCode.FindSubmatch(output); code != nil {
			return fmt.Errorf("%s: %w (%s)", pin, errRefused, code[1])
		}
		return fmt.Errorf("npm install %s: %w\n%s", pin, err, output)
	}
	// npm passes over a platform's package that it could not get.
	if !exists(filepath.Join(partial, c.program)) {
		return fmt.Errorf("npm install %s left out %s", pin, c.program)
	}
	err = errors.Join(os.Chmod(partial, 0o755), os.Rename(partial, folder))
	if err != nil && !exists(filepath.Join(folder, c.program)) { // or another run got there first
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
