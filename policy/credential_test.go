package policy

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/credential"
)

// hiddenInHome guards a new home folder, with the links in it. The secrets' patterns start from there.
func hiddenInHome(t *testing.T, links map[string]string, secrets ...credential.Secret) *Policy {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(home+"/keys", 0o700))
	for name, target := range links {
		require.NoError(t, os.Symlink(target, filepath.Join(home, name)))
	}
	for i := range secrets {
		secrets[i].Pattern = filepath.Join(home, secrets[i].Pattern)
	}
	p, err := Load(home, Options{Allow: []string{"."}, Home: home})
	require.NoError(t, err)
	p, err = p.Hide(secrets, nil)
	require.NoError(t, err)
	return p
}

func TestLinksThatLeadNowhereOrEverywhereHideNothingElse(t *testing.T) {
	p := hiddenInHome(t,
		map[string]string{"keys/loop": "loop", "keys/self": ".", "keys/home": "..", "keys/null": os.DevNull, "keys/next": "../later"},
		credential.Secret{Pattern: "keys/*"}, credential.Secret{Pattern: "."})
	assert.True(t, p.Decide(Read, "notes").Allowed)
	assert.False(t, p.Decide(Read, "keys/id").Allowed)
	assert.False(t, p.Decide(Read, "later").Allowed)
	assert.True(t, p.MayFollow("keys/null", os.DevNull))
	assert.False(t, p.MayFollow("keys/next", "../later"))
}

func TestNoLinkGivesAKeyAPublicName(t *testing.T) {
	p := hiddenInHome(t, nil, credential.Secret{Pattern: "keys/*", PublicNames: []string{"*.pub"}})
	assert.True(t, p.Decide(Write, "keys/id.pub").Allowed)
	assert.False(t, p.Decide(Symlink, "keys/id.pub").Allowed)
	assert.False(t, p.Decide(Symlink, "keys").Allowed)
}

func TestNoOtherSpellingReachesACredential(t *testing.T) {
	p := hiddenInHome(t, map[string]string{"Link": "keys"}, credential.Secret{Pattern: "Link/id"})
	require.True(t, p.Decide(Read, "KEYS/Id").Allowed || p.folded != nil)
	p.folded = p.foldedCopy()
	assert.False(t, p.Decide(Read, "KEYS/Id").Allowed)
	assert.True(t, p.Decide(Read, "KEYS/other").Allowed)
}

func TestOnlyItsOwnerAndTheHooksUseALogin(t *testing.T) {
	p := hiddenInHome(t, nil, credential.Secret{Pattern: "login", Owners: []string{"codex"}}, credential.Secret{Pattern: "key"})
	mayRead := func(by Actor, name string) bool {
		return p.Amend(p.Decide(Read, name), Attempt{By: by, Access: Read}, name).Allowed
	}
	for by, isOwner := range map[Actor]bool{
		{Role: audit.AsClient, Client: "codex"}: true, {Role: audit.AsHook}: true,
		{Role: audit.AsClient, Client: "claude"}: false, {Role: audit.AsGuest, Client: "codex"}: false, {}: false,
	} {
		assert.Equal(t, isOwner, mayRead(by, "login"), by)
		assert.False(t, mayRead(by, "key"), by)
	}
}
