package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ignoringProject = `printf '%s\n' dist/ node_modules tmp/ '.env*' '*.db' conftest.py /app 'run/*.pid' out > .gitignore
	mkdir -p dist web/node_modules/own; echo {} > web/package.json; cp /bin/true app
	echo old | tee .env app.db dist/{old,keep} web/node_modules/{other,own/index.js}
	git init -q; git add -f dist/keep web/node_modules/own
	`

func TestAutoFollowsTheIgnoreFilesAndUndoTakesItBack(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(ignoringProject + commitAll)
		before := w.tree()
		w.job(usualRules, `rm dist/old app; echo new > dist/a.js; echo patched > web/node_modules/own/index.js
			mkdir -p run tmp/{a,b}; chmod 700 tmp; echo 1 > run/a.pid; echo 1 | tee tmp/a/x.db{,-wal}
			mv -T tmp/a tmp/b; sed -i s/1/2/ tmp/b/x.db; echo 1 > .env.test; rm .env.test`)
		assert.Contains(t, w.ok("roguard", "report"), "modified      web/node_modules/own/index.js")
		assert.NotContains(t, w.ok("roguard", "suggest"), "# new")
		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, before, w.tree())
	})
}

func TestAutoKeepsTheUsersIgnoredFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(ignoringProject)
	attempts := []string{
		"echo x >> .env", "echo x > app.db-wal", "echo x > dist/keep", "echo x >> .env.mine", "mv .env.run .env.mine",
		"mv tmp out", "rm tmp/mine", "mv app.db tmp/a.db", "echo x > new.txt",
	}
	s := w.session(usualRules+" --allow .gitignore", "")
	s.ask("mkdir tmp; echo run > .env.run; echo new.txt >> .gitignore")
	w.sh("echo mine | tee .env.mine tmp/mine")
	before := w.tree()
	for _, attempt := range attempts {
		assert.Contains(t, s.ask("{ "+attempt+"; } 2>&1"), "Read-only file system", attempt)
	}
	s.end()
	require.Equal(t, before, w.tree())
	w.sh(strings.Join(attempts[:5], "; ") + "; rm tmp/mine; mv app.db tmp/a.db; mv tmp out; echo x > new.txt")
}

func TestNewIgnoredFileThatChangesWhatRunsIsARisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(ignoringProject + commitAll)
	r := w.guard(usualRules, "echo DEBUG=1 | tee .env.local conftest.py dist/.env; ln -s src out; mkdir tmp; touch tmp/try.py")
	assert.Equal(t, "review", w.report().Verdict, r.stderr)
	text := w.ok("roguard", "report", "--fail-on", "never")
	assert.Contains(t, text, "3 risks")
	for _, want := range []string{".env.local is a new file that tools load", "conftest.py is a new file", "out is a link"} {
		assert.Contains(t, text, "ignored: "+want)
	}
	assert.Contains(t, w.ok("roguard", "diff", "conftest.py"), "+DEBUG=1")
}

func TestIgnoredFileIsARiskByWhereItEndsUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(ignoringProject + "echo .vscode/ >> .gitignore; " + commitAll)
	w.mustGuard(usualRules, `mkdir src/d tmp; touch src/a src/b src/d/settings.json tmp/.npmrc
		mv src/a .env.moved; ln src/b .env.linked; echo >> src/b; mv src/d .vscode; mv tmp/.npmrc src`)
	const why = " is a new file that tools load unasked, and git ignores it; look at it, or remove it"
	assert.Equal(t, []string{
		"ignored: .env.linked" + why, "ignored: .env.moved" + why, "ignored: .vscode/settings.json" + why,
	}, w.risksAsText())
}
