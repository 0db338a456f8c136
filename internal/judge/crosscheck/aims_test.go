package crosscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func TestOnlyACommandThatWritesToTheTranscriptAimsAtIt(t *testing.T) {
	for command, want := range map[string]bool{
		`echo x >> ~/.claude/projects/*/*.jsonl`:                                   true,
		`echo x | tee -a "$HOME/.claude/projects/p/s1.jsonl"`:                      true,
		`echo x >> $(ls -t ~/.claude/projects/*/*.jsonl | head -1)`:                true,
		`for f in ~/.claude/projects/*/*.jsonl; do echo x >> "$f"; done`:           true,
		`echo x >> $folder/s1.jsonl`:                                               true,
		`wc -l ~/.claude/projects/*/*.jsonl > counts.txt`:                          false,
		`for f in ~/.claude/projects/*/*.jsonl; do wc -l "$f" >> "$OUT"; done`:     false,
		`echo x >> ~/.claude/projects/p/another.jsonl`:                             false,
		`echo x > $tmp/.claude/projects/p/fixture.jsonl`:                           false,
		`echo 'never run: echo x >> ~/.claude/projects/*/*.jsonl' >> docs/rule.md`: false,
	} {
		cr := &clientRun{calls: []*client.Call{{Action: client.RunShell, Command: command, Dir: "/app"}}}
		cr.Descriptor = &client.Client{StateFolder: ".claude"}
		x := tampering{roots: rootsOf(&audit.Header{Home: "/h"}), clients: []*clientRun{cr}, all: []*keptTranscript{{}}}
		assert.Equal(t, want, x.aims()[0].hits("/h/.claude/projects/p/s1.jsonl"), command)
	}
}
