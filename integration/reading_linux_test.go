package integration

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFailedRequirementNamesEachRefusalAndAFlagThatWorks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("../check", "touch o1 o2 o3 o4 o5 o6; echo > app.test")
	const noise = "for i in 1 2 3; do mkdir a$i; ln -s x b$i; done; roguard gate; true"
	run := func(flags ...string) result {
		argv := append([]string{"run", "--require", "sh -e ../check"}, flags...)
		return w.run("roguard", append(argv, "--", "sh", "-c", noise)...)
	}
	first := run()
	assert.Regexp(t, `refused while a requirement ran.*write of o6\n`, first.stdout)
	top := strings.Join(strings.Split(w.run("roguard", "report").stdout, "\n")[:11], "\n")
	var flags []string
	for _, found := range regexp.MustCompile(`to allow it, add (\S+) (\S+)`).FindAllStringSubmatch(top, -1) {
		assert.Contains(t, first.stderr, found[0])
		flags = append(flags, found[1:]...)
	}
	require.Len(t, flags, 2*6, top)
	assert.Contains(t, run(flags...).stderr, "create of app.test, by ")
	assert.Zero(t, run(append(flags, "--allow", "app.test")...).status)
}

func TestListGivesTheWeekFromSummaries(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll + "mkdir ../other; roguard run -C ../other -- true")
	r := w.guard("--allow src --preset git --run-dir ../run", "echo >> src/auth/login.py; git commit -qam more")
	assert.Contains(t, r.stderr, "changed: 1 file, 1 commit; see")
	w.guard("--timeout 100ms", "sleep 60")
	week := func() string { return w.sh("cd src; roguard list --since 7d --here") }
	assert.Regexp(t, `^RUN.*\n.* clean +exited 0 +1 +1 .*\n.* review +timed out +0 +0 .*sleep 60'$`,
		strings.TrimSpace(week()))
	assert.Contains(t, w.ok("roguard", "list"), "/other")
	assert.Empty(t, w.ok("roguard", "list", "--since", "1ns"))
	w.ok("roguard", "verify", "../run", "--seal", sealIn(t, r.stderr))

	// A number that no judging would give shows that the summary is what is listed.
	const mark = `sed -i 's/"files":1,/"files":77,/' ../run/summary.json`
	w.sh(mark)
	assert.Contains(t, week(), " 77 ")
	for _, spoil := range []string{"rm ../run/summary.json", `sed -i 's/"version":1/"version":0/' ../run/summary.json`} {
		w.sh(spoil)
		assert.Regexp(t, `clean +exited 0 +1 +1 `, week(), spoil)
		w.sh(mark)
		assert.Contains(t, week(), " 77 ", "it is judged once")
	}

	// Neither the size, the inode nor the mtime shows this change.
	w.sh(`cp -p ../run/audit.jsonl ../log; sed s/login/logon/ ../log 1<> ../run/audit.jsonl
		touch -r ../log ../run/audit.jsonl`)
	assert.NotContains(t, week(), "clean")
	assert.Contains(t, week(), "incomplete")
}
