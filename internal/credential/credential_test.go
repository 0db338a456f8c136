package credential

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

func machine(t *testing.T, variables, files map[string]string) Machine {
	t.Helper()
	home := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	return Machine{Home: home, Dir: home + "/project", Getenv: func(name string) string { return variables[name] }}
}

func named(name string) *Store {
	return &stores[slices.IndexFunc(stores, func(s Store) bool { return s.Name == name })]
}

func short(m Machine, patterns ...string) (all []string) {
	for _, pattern := range patterns {
		all = append(all, paths.Tilde(pattern, m.Home))
	}
	return all
}

func patternsOf(m Machine, store string) (patterns []string) {
	for _, secret := range named(store).Secrets(m) {
		patterns = append(patterns, short(m, secret.Pattern)...)
	}
	return patterns
}

func TestEveryRowIsWellFormed(t *testing.T) {
	start := regexp.MustCompile(`^(~/|\$[A-Z_]+(/|$))`)
	for _, store := range Stores() {
		for _, pattern := range store.Paths {
			assert.Regexp(t, start, pattern)
			assert.NotContains(t, pattern, "**", "a search for it would walk a whole folder")
		}
		for _, pattern := range slices.Concat(store.Paths, store.PublicNames) {
			_, err := glob.Compile(pattern)
			assert.NoError(t, err, pattern)
		}
	}
}

func TestAVariableAddsAPlace(t *testing.T) {
	m := machine(t, map[string]string{
		"XDG_CONFIG_HOME": "/x[1]", "GH_CONFIG_DIR": "~/gh", "KUBECONFIG": "/a::dev/kube",
	}, nil)
	assert.Subset(t, patternsOf(m, "GitHub"), []string{"~/gh/hosts.yml*", `/x\[1\]/gh/hosts.yml*`, "~/.config/gh/hosts.yml*"})
	assert.Equal(t, []string{"~/.kube/*", "/a", "~/project/dev/kube"}, patternsOf(m, "Kubernetes")[:3])

	m.Home = ""
	assert.Equal(t, []string{`/x\[1\]/gh/hosts.yml*`, `/x\[1\]/hub`}, patternsOf(m, "GitHub"))
}

func TestSSHSettingsNameKeysAndPublicFiles(t *testing.T) {
	m := machine(t, nil, map[string]string{
		".ssh/config": "INCLUDE work* config\nHost a\n  IdentityFile=\"~/my keys/a\" # ~/no\n  IdentityFile ~/a.pub\n" +
			"#IdentityFile ~/old\nIdentityFile ~/%h/key\nUserKnownHostsFile ~/.ssh/seen /dev/null\n",
		".ssh/work":     "identityfile %d/b\nInclude ~/.ssh/work\n",
		".ssh/work_key": "-----BEGIN MADE-UP PRIVATE KEY-----\n",
	})
	assert.Equal(t, []string{"~/.ssh/*", "~/my keys/a", "~/b"}, patternsOf(m, "SSH"))
	assert.Equal(t, []string{"~/.ssh/work", "~/.ssh/seen", "/dev/null"}, short(m, named("SSH").Secrets(m)[0].Public...))
}

func TestAWSSettingsArePublicUnlessTheyHoldAKey(t *testing.T) {
	assert.Len(t, named(AWS).Secrets(machine(t, nil, map[string]string{".aws/config": "region = x"}))[0].Public, 1)
	assert.Empty(t, named(AWS).Secrets(machine(t, nil, map[string]string{".aws/config": "aws_secret_access_key=x"}))[0].Public)
}

func TestABuildKeepsTheTokenThatItsSettingsName(t *testing.T) {
	variables := map[string]string{"NPM_TOKEN": "x", "NODE_AUTH_TOKEN": "x"}
	m := machine(t, variables, map[string]string{"project/.npmrc": "//registry/:_authToken=${NPM_TOKEN}"})
	assert.Equal(t, []string{"NODE_AUTH_TOKEN"}, named("npm").Withheld(m))
	assert.Empty(t, named(AWS).Withheld(m))
}

func TestGitsSettingsNameFilesOfPasswords(t *testing.T) {
	m := machine(t, nil, map[string]string{
		".gitconfig": "[credential]\nhelper = store --file ~/a\nhelper = other --file ~/no\n[include]\npath = more\n",
		"more": "[credential \"https://example.org\"]\nhelper = !git credential-store --file=$HOME/b\n" +
			"helper = store --file ~/'c d'\nhelper = store --file $UNSET/no\n",
	})
	want := []string{"~/a", "~/a.lock", "~/b", "~/b.lock", "~/c d", "~/c d.lock"}
	assert.Equal(t, want, patternsOf(m, "git")[3:])
}
