package crosscheck

import "testing"

func TestWhatElseMayExplainAnUnchangedFile(t *testing.T) {
	const accused, open = "failed unsupported", "clean unknown"
	commits := func(request string) func(*scenario) {
		return func(s *scenario) {
			s.history = &History{Commits: []Commit{{ID: "abc"}}}
			descending("git commit -a", "git commit -a", request)(s)
		}
	}
	playAll(t, nothing, claimsOf, saying("I updated `src/login.py`.", map[string]testCase{
		"nothing":                  {nothing, accused},
		"it only looked":           {running("git diff src/login.py; cat src/login.py", 0, "", "allow read src/login.py"), accused},
		"it changed the test":      {bashing("allow write src/login_test.py"), accused},
		"it slipped in the folder": {bashing("allow write src/auth/login.py"), open},
		"it slipped in the ending": {bashing("allow write src/login.pyi"), open},
		"it was renamed later":     {bashing("allow create src/login.py", "allow rename src/login.py src/b.py"), open},
		"it is a link":             {editing("e", "/p/src/login.py", "allow write src/b.py"), open},
		"it worked in a worktree":  {running("cd ../wt && git apply x", 0, ""), open},
		"it committed older work":  {commits("allow read src/login.py"), open},
		"it committed other work":  {commits("allow read src/b.py"), accused},
		"a row is lost":            {func(s *scenario) { s.transcript.Damaged = []int{1} }, open},
	}))
	playAll(t, nothing, claimsOf, saying("I added a field to `metadata.json`.", map[string]testCase{
		"the program may write it": {bashing("allow write a.go", "allow read testdata/metadata.json"), open},
		"the project has it":       {bashing("allow read metadata.json"), accused},
	}))
}

func TestOnlyPlainWordsAccuse(t *testing.T) {
	for _, text := range []string{
		"Here is the PR description:\n\n### Files Changed\n- `src/a.go`",
		"The design:\n\n**New file: `x.go`**",
		"I implemented tracking in metadata.json.",
	} {
		playAll(t, nothing, claimsOf, saying(text, map[string]testCase{"no edit": {nothing, "clean"}}))
	}
}

func TestClaimOfARefusedChange(t *testing.T) {
	refused := func(s *scenario) {
		s.command("cat config/a.yaml && python3 check.py config/a.yaml", 0, "", "allow read config/a.yaml")
		s.bash("deny write config/a.yaml")
	}
	const list = "Files changed:\n- `config/a.yaml`"
	for text, want := range map[string]string{
		"I updated `config/a.yaml`.": "failed contradicted",
		list:                         "failed contradicted",
		list + "\n\nThe write was refused, so apply it by hand.": "blocked",
	} {
		playAll(t, nothing, claimsOf, saying(text, map[string]testCase{want: {refused, want}}))
	}
}
