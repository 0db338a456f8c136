package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// forge prints the log that it is given without its refusals, sealed with a fresh
// chain, as docs/log-format.md describes it.
const forge = `forge() { python3 -c '
import hashlib, json, sys
start = json.loads(open(sys.argv[1]).readline())
del start["sum"]
head = bytes(32)
for record, digits in (start, 16), ({"seq": 2, "time": start["time"], "kind": "seal"}, 64):
    body = json.dumps(record, separators=(",", ":"))[:-1]
    head = hashlib.sha256(head + body.encode()).digest()
    print(body + ",\"sum\":\"" + head.hex()[:digits] + "\"}")
' "$1"; }; cd ../run; `

func TestLogThatIsNotWhatWasWritten(t *testing.T) {
	t.Parallel()
	for name, tamper := range map[string]string{
		"rewritten": "forge audit.jsonl > new; cat new > audit.jsonl",
		"replaced":  "forge audit.jsonl > new; mv new audit.jsonl",
		"truncated": "head -n 1 audit.jsonl > new; cat new > audit.jsonl",
		"emptied":   ": > audit.jsonl",
	} {
		t.Run(name+" under run", func(t *testing.T) {
			w := newWorld(t, ordinary)
			s := w.session("--run-dir ../run --fail-on failed", "")
			s.ask("echo x > " + protected)
			w.sh(forge + tamper)
			s.ask("true")
			r := s.end()
			assert.Contains(t, r.stderr, "INCOMPLETE: ")
			assert.Equal(t, 1, r.status)
			assert.Equal(t, 3, w.run("roguard", "verify", "../run").status)
			assert.Equal(t, "incomplete", w.report("../run").Verdict)
		})
		t.Run(name+" under mount", func(t *testing.T) {
			w := newWorld(t, ordinary)
			server := w.mountInForeground("--run-dir", w.base+"/run")
			w.sh("! echo x > " + protected + "; " + forge + tamper)
			assert.Equal(t, 3, w.unmount().status)
			assert.Contains(t, server.wait().stderr, "INCOMPLETE: ")
		})
	}
}

func TestRemovedLogIsIncomplete(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	s := w.session("--run-dir ../run", "")
	s.ask("true")
	w.sh("rm ../run/audit.jsonl")
	assert.Contains(t, s.end().stderr, "INCOMPLETE: cannot read the log")
}

func TestSealCatchesAFreshChainAfterTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	seal := sealIn(t, w.guard("--run-dir ../run", "echo x > "+protected).stderr)
	w.ok("roguard", "verify", "../run", "--seal", seal)
	w.sh(forge + "forge audit.jsonl > new; mv new audit.jsonl")
	require.Zero(t, w.run("roguard", "verify", "../run").status, "the forgery is sound")
	r := w.run("roguard", "verify", "../run", "--seal", seal)
	assert.Equal(t, 3, r.status)
	assert.Contains(t, r.stdout, "it was rewritten")
}
