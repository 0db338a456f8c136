package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each turns "old" into "new" in the file $F, whose folder is $D and whose name is $N.
var saves = map[string]string{
	"sed":       `sed -i s/old/new/ $F`,
	"sed.bak":   `sed -i.bak s/old/new/ $F; rm $F.bak`,
	"perl":      `perl -pi -e s/old/new/ $F`,
	"perl.bak":  `perl -pi.bak -e s/old/new/ $F; rm $F.bak`,
	"gawk":      `gawk -i inplace '{ sub(/old/, "new"); print }' $F`,
	"patch":     `patch -s -p0 < ../patch`,
	"patch -b":  `patch -s -b -p0 < ../patch; rm $F.orig`,
	"rsync":     `rsync -I ../new $F`,
	"vim":       `vim -n -u NONE -i NONE -N -es -c 'set swapfile updatecount=1 backupskip= | %s/old/new/ | wq' $F`,
	"vim moves": `vim -u NONE -i NONE -N -es -c 'set backupcopy=no backupskip= | %s/old/new/ | wq' $F`,
	"gofmt":     `gofmt -r 'old -> new' -w $F`,
	"git apply": `git apply -p0 ../patch`,
	"tar":       `tar cf ../tar -C .. --mode=750 --transform "s,new,$F," new; tar xpf ../tar`,
	"install":   `install -m 750 ../new $F`,

	"Claude Code's pattern": `node -e 'const fs = require("fs"), t = process.env.F + ".tmp." + process.pid + ".0123456789ab"
		const fd = fs.openSync(t, "wx"); fs.writeSync(fd, fs.readFileSync("../new")); fs.fchmodSync(fd, 0o750); fs.fsyncSync(fd); fs.renameSync(t, process.env.F)'`,
	"Gemini CLI's pattern": `t=$F.123e4567-e89b-42d3-a456-426614174000.tmp; test -w $F; cat ../new > $t; chmod 750 $t; mv $t $F`,
	"write-file-atomic's":  `cat ../new > $F.3735928559; chmod 750 $F.3735928559; mv $F.3735928559 $F`,

	"F.tmp":          `sed s/old/new/ $F > $F.tmp; chmod 750 $F.tmp; mv $F.tmp $F`,
	"F.$$":           `cp -p ../new $F.$$; mv $F.$$ $F`,
	".F.new":         `cp -p ../new $D/.$N.new; mv $D/.$N.new $F`,
	"tmp at the top": `cp -p ../new tmp; mv tmp $F`,
	"mktemp":         `t=$(mktemp $F.XXXXXX); cp -p ../new $t; mv $t $F`,
	"mktemp -d":      `t=$(mktemp -d -p $D); cp -p ../new $t/out; mv $t/out $F; rmdir $t`,
	"link":           `cp -p ../new $F.tmp; rm $F; ln $F.tmp $F; rm $F.tmp`,
	"Python, still open": `python3 -c 'import os, tempfile
with tempfile.NamedTemporaryFile("w", dir=os.environ["D"], delete=False) as f:
    f.write(open("../new").read()); os.fchmod(f.fileno(), 0o750); os.replace(f.name, os.environ["F"])'`,
}

const (
	oldSource = "package auth\n\nvar old int\n"
	newSource = "package auth\n\nvar new int\n"
	listTree  = `find . -path ./.git -prune -o -printf '%p %M %u:%g\n' | sort`
)

// readyToSave writes file, and returns the start of a script that saves it.
func (w *world) readyToSave(file string) string {
	w.tb.Helper()
	variables := "export F=" + file + " D=" + filepath.Dir(file) + " N=" + filepath.Base(file) + "; "
	w.ok("bash", "-ec", variables+`printf %s "$0" > $F; printf %s "$1" > ../new; chmod 750 $F ../new
		diff -u --label $F --label $F $F ../new > ../patch || true`, oldSource, newSource)
	return variables
}

func TestEveryToolSavesAnAllowedFile(t *testing.T) {
	t.Parallel()
	const file = "src/auth/login.go"
	asUser(t, func(t *testing.T, w *world) {
		rules := []string{"--allow " + file, "--allow src/**/*.go"}
		if w.credential == nil {
			w, rules = w.quick(), []string{"--allow src/auth", "--allow " + file}
		}
		for name, save := range saves {
			variables := w.readyToSave(file)
			w.sh(variables + save)
			require.Equal(t, newSource, w.read(file), "%s must work unguarded", name)
			tree := w.sh(listTree)
			for _, rule := range rules {
				w.readyToSave(file)
				run := w.guard(rule, variables+save)
				require.Zero(t, run.status, "%s %s\n%s", name, rule, run.stderr)
				assert.Equal(t, newSource+tree, w.sh("cat "+file+";"+listTree), "%s %s", name, rule)
				f := w.report()
				assert.Equal(t, "clean", f.Verdict, "%s %s: %v", name, rule, f.Denials)
				assert.Empty(t, f.Leftovers, "%s %s", name, rule)
				if !strings.HasSuffix(rule, "auth") || name != "mktemp -d" {
					assert.Equal(t, []change{{file, "modified", ""}}, f.Changes, "%s %s", name, rule)
				}
			}
		}
	})
}

func TestRefusedSaveIsReportedUnderItsTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	// One folder holds an allowed name, so that a save may start there. The other does not.
	for _, file := range []string{"src/auth/other.go", "config/other.go"} {
		for _, name := range []string{"sed", "perl", "patch", "rsync", "gofmt", "Claude Code's pattern", "Gemini CLI's pattern", "F.tmp", "mktemp"} {
			variables := w.readyToSave(file)
			tree := w.sh(listTree)
			w.guard("--allow src/auth/login.py", variables+saves[name])
			assert.Equal(t, oldSource+tree, w.sh("cat "+file+";"+listTree), name)
			f := w.report()
			denials := slices.DeleteFunc(f.Denials, func(d denial) bool { return d.Routine })
			require.NotEmpty(t, denials, name)
			assert.Equal(t, file, denials[0].Path, name)
			assert.Empty(t, f.Changes, name)
		}
	}
	w.guard("", "sed -i s/30/60/ "+protected)
	assert.Regexp(t, `save +config/prod\.yaml through sed\w{6}, by sed \(no allow rule`, w.ok("roguard", "report"))
}

func TestOnlyTemporariesAreStaged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("src/auth/login.py.old", "real")
	for _, attempt := range []string{
		"echo x > src/auth/other.txt", "mkdir src/auth/tmp", "echo x > config/tmp", "mktemp -p config", "cp " + protected + " " + protected + ".bak",
		"echo x > src/auth/login.py.bak", "mkdir -m 700 tmp_secrets", "mv src/auth/login.py src/auth/login.py.1", "cp src/auth/login.py tmp; mv tmp src/auth/login.py.old", "mv " + protected + " tmp", "ln " + protected + " tmp",
	} {
		tree := w.sh(listTree)
		run := w.guard("--allow src/auth/login.py --deny *.bak --deny tmp_secrets", attempt)
		assert.Contains(t, run.stderr, "Read-only file system", attempt)
		assert.Equal(t, tree, w.sh(listTree), attempt)
	}
}

func TestStagingLeaksNoDenyReadFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo hunter2 > .env; ln .env alias")
	const peek = "mv alias alias.bak; cat alias.bak"
	run := w.guard("--allow alias --deny-read .env", peek)
	assert.Empty(t, run.stdout)
	assert.Equal(t, "hunter2\n", w.guard("--allow alias", peek).stdout)
}

func TestLeftoversAreListedAndKept(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		login := w.read("src/auth/login.py")
		run := w.guard("--allow src/auth/login.py --run-dir ../run", `cd src/auth; echo draft > login.py.tmp; chmod 0 login.py.tmp
			! mv login.py.tmp ../../`+protected+`; mkdir .tmpAbCdEf; sed -i.bak s/4/8/ login.py; ls -A`)
		assert.Equal(t, ".tmpAbCdEf\nlogin.py\nlogin.py.bak\nlogin.py.tmp\n", run.stdout)
		assert.Contains(t, run.stderr, "3 leftovers")
		assert.Equal(t, "login.py\n"+original, w.sh("ls -A src/auth; cat "+protected))
		f := w.report()
		assert.Equal(t, []denial{{Path: protected, Op: "rename"}}, f.Denials)
		assert.Equal(t, []leftover{
			{"src/auth/.tmpAbCdEf", ""},
			{"src/auth/login.py.bak", "leftovers/src/auth/login.py.bak"},
			{"src/auth/login.py.tmp", "leftovers/src/auth/login.py.tmp"},
		}, f.Leftovers)
		assert.Equal(t, login+"draft\n", w.sh("cat ../run/leftovers/src/auth/*; ! test -e ../run/staging"))
		assert.Contains(t, w.ok("roguard", "report"), "src/auth/login.py.bak, kept in the run's folder as leftovers/src/auth/login.py.bak")
		w.ok("roguard", "verify")
	})
}

func TestStagedFolderIsPublishedWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	const build = "mkdir -p dist.tmp/js; echo a > dist.tmp/js/a.js; ln -s js dist.tmp/latest; touch dist.tmp/key.pem; chmod 555 dist.tmp/js; mv dist.tmp dist; cat dist/latest/a.js"
	assert.Contains(t, w.guard("--allow dist --deny dist/*.pem", build).stderr, "Read-only file system")
	assert.Equal(t, "config\nsrc\n", w.sh("ls -A"))
	assert.Equal(t, "a\n", w.guard("--allow dist", build).stdout)
	assert.Equal(t, "a\n555\n", w.sh("cat dist/latest/a.js; stat -c %a dist/js; chmod 755 dist/js"))
	assert.Equal(t, []change{
		{"dist", "created", ""}, {"dist/js", "created", ""}, {"dist/js/a.js", "created", ""}, {"dist/key.pem", "created", ""}, {"dist/latest", "created", ""},
	}, w.report().Changes)
}

func TestSymlinkIsReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("ln -s src current")
	w.ok("roguard", guarded("--allow current --fail-on blocked", "ln", "-sfn", "config", "current")...)
	assert.Equal(t, "config\n", w.sh("readlink current"))
}

func TestPublishingIsAtomicFromAnotherFilesystem(t *testing.T) {
	t.Parallel()
	root.require(t)
	w := newWorld(t, root)
	const file, size = "src/auth/login.py", 1 << 20
	w.sh("mkdir ../disk; mount -t tmpfs disk ../disk; head -c 1M /dev/zero | tr '\\0' a > " + file + "; chown 12:34 " + file + "; chmod 4751 " + file + "; probe xattr " + file)
	t.Cleanup(func() { _ = syscall.Unmount(w.base+"/disk", syscall.MNT_DETACH) })
	run := w.start(w.command("roguard", guarded("--allow "+file+" --run-dir ../disk/run", "sh", "-ec",
		"for i in $(seq 10); do sed -i y/ab/ba/ "+file+"; cp -a "+file+" tmp; mv tmp "+file+"; done; echo done")...))
	for run.stdout.String() == "" && !strings.Contains(run.stderr.String(), "seal") {
		content, err := os.ReadFile(filepath.Join(w.dir, file))
		require.NoError(t, err)
		require.Len(t, content, size)
		require.Equal(t, size, strings.Count(string(content), string(content[0])))
	}
	require.Zero(t, run.wait().status)
	assert.Equal(t, "login.py\n12:34 4751\n", w.sh("ls -A src/auth; stat -c '%u:%g %a' "+file))
	changes := slices.DeleteFunc(w.log(), func(e event) bool { return !e.Change })
	assert.Len(t, changes, 20, "one for each save")
	assert.Regexp(t, `^\.roguard-\w+$`, changes[0].Detail)
}

func TestSaveKeepsASupplementaryGroup(t *testing.T) {
	t.Parallel()
	root.require(t)
	member := ordinary
	member.credential = &syscall.Credential{Uid: ordinary.credential.Uid, Gid: ordinary.credential.Gid, Groups: []uint32{12345}}
	w := newWorld(t, member)
	w.sh("chgrp 12345 src/auth/login.py; chmod 640 src/auth/login.py")
	w.as(root).sh("chown 0:12345 " + protected + "; chmod 660 " + protected)
	for _, rule := range []string{"src/auth/login.py", "src"} {
		for _, save := range []string{"sed -i y/48/84/ $F", "sed -i.bak y/48/84/ $F", "mv $F $F.bak; mv $F.bak $F", "mv $F $F~; cp -p $F~ $F"} {
			w.job("--allow config --allow "+rule, "F=src/auth/login.py; "+save+"; rm -f $F?*; echo more >> "+protected)
			assert.Equal(t, "12345 640\n12345 660\n", w.sh("stat -c '%g %a' src/auth/login.py "+protected), "%s under %s", save, rule)
		}
	}
}

func TestRepeatedSavesAreNotFoldedTogether(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.job("--allow a --allow b", `python3 -c 'import os
for i in range(40):
    for name in "ab": open(name + ".tmp", "w").write(name * i)
    for name in "ab": os.replace(name + ".tmp", name); assert open(name).read() == name * i'`)
	assert.Len(t, w.log("--changes"), 80)
}

func TestSaveInheritsADefaultACL(t *testing.T) {
	t.Parallel()
	const acl = `python3 -c 'import os, struct; os.setxattr("src", "system.posix_acl_default",
		struct.pack("<I" + "HHi" * 3, 2, 1, 7, -1, 4, 7, -1, 32, 0, -1))'`
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(acl)
		w.job("--allow src/a", "echo n > src/a.tmp; mv src/a.tmp src/a")
		assert.Equal(t, "660\n", w.sh("stat -c %a src/a"))
	})
}

func TestAllowedWorkIsNotTakenForATemporary(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.job("--allow src/**/*.go --allow tmp_output/a", "mkdir tmp_output src/{tmplengine,auth_temp,auth.new}; touch tmp_output/a; for d in src/*; do touch $d/a.go; done")
	assert.Equal(t, "5\n", w.sh("ls tmp_output/a src/*/a.go | wc -l"))
}

func TestPresetFilesAreSavedToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("go.sum", "old")
	w.job("--preset go --preset python", `sed -i s/old/new/ go.sum
		python3 -c 'import os, tempfile; d = tempfile.mkdtemp(prefix="pytest-cache-files-", dir="."); open(d + "/README.md", "w"); os.rename(d, ".pytest_cache")'`)
	assert.Equal(t, "new", w.sh("cat go.sum .pytest_cache/README.md"))
}

func TestStagingIsBounded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("truncate -s 513M big")
	for name, flood := range map[string]string{
		"a write":      "dd if=/dev/zero of=big.tmp bs=1 count=1 seek=512M conv=notrunc",
		"a truncation": "truncate -s 300M big.tmp; truncate -s 300M big.new",
		"removed":      "exec 3>big.tmp; truncate -s 300M big.tmp; rm big.tmp; fallocate -l 300M big.new",
		"a backup":     "mv big big.bak",
		"names":        "mkdir .tmpAbCdEf; cd .tmpAbCdEf; touch {1..4096}",
	} {
		run := w.guard("--allow big", "("+flood+") || true; rm -rf big.* .tmp*; until truncate -s 512M tmp 2>/dev/null; do :; done; rm tmp")
		assert.Contains(t, run.stderr, "No space left on device", name)
		assert.Zero(t, run.status, "%s: the room comes back", name)
		assert.Contains(t, w.log("--denied")[0].Rule, "staging is full", name)
		assert.Equal(t, "537919488\n", w.sh("stat -c %s big"), name)
	}
}

func TestObservingStagesAsEnforcingWould(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("src/auth/other.py", "4\n")
	w.guard("--observe --allow src/auth/login.py", "sed -i s/4/8/ src/auth/login.py")
	assert.Equal(t, "clean", w.report().Verdict)
	w.guard("--observe --allow src/auth/login.py", "sed -i 's/[43]/8/' src/auth/other.py "+protected)
	f := w.report()
	assert.Equal(t, []change{{protected, "modified", ""}, {"src/auth/other.py", "modified", ""}}, f.Changes)
	for _, d := range f.Denials {
		assert.Contains(t, []string{protected, "src/auth/other.py"}, d.Path)
	}
	assert.Equal(t, "failed", f.Verdict)
}
