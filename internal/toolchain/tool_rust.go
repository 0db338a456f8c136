package toolchain

import "strings"

// rustTool is the row of Cargo.
var rustTool = Tool{
	Name: "rust",
	Preset: &Preset{
		Markers:     []string{"Cargo.toml"},
		TestCommand: "cargo test",
		Files:       []string{"Cargo.lock"},
		Installs:    []string{"target"},
		Caches: []Cache{
			{From: []string{"$CARGO_HOME", "$HOME/.cargo"}, Parts: []string{"registry", "git"}},
			{From: []string{"$CARGO_TARGET_DIR"}, Sharing: Shared},
		},
	},
	Tests:    []string{`cargo` + testVerb},
	Lints:    []string{`cargo` + flags + ` clippy`, `cargo-clippy clippy`},
	Builds:   []string{`cargo` + flags + ` (?:build|check)`},
	Formats:  []string{`rustfmt|cargo fmt`},
	Narrows:  strings.Fields(`-p --package --test --lib --bin --doc --skip --exclude --ignored -E`),
	Compiles: true,
	Sources:  []string{".rs"},
	Summaries: []Summary{
		{
			Job: Testing, Failed: `test result: FAILED|error: (?:(?:doc)?test (?:run )?|\d+ targets? )failed`,
			PartPassed: `test result: ok\.`,
		},
		{Job: Testing | Linting | Building, Failed: `error: could not compile `},
		{Job: Linting | Building, Passed: `\s+Finished .* in [\d.]+[ms]`},
	},
	Temporaries:       []Temporary{{Name: `(.+)[[:alnum:]]{6}`, Folder: true, By: program("cargo")}},
	BuildFolders:      []string{"target"},
	DependencyFolders: []string{"target"},
	Installations:     []string{"$RUSTUP_HOME", "$HOME/.rustup", "$CARGO_HOME/bin", "$HOME/.cargo/bin"},
}
