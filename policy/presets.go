package policy

// A preset is what one family of tools must write. Its patterns are anchored,
// and bring no folders on the way: under ** that would be any folder. They avoid
// { }, because matching that allocates.
type preset struct {
	name string
	// markers are the files at the root for which auto picks it.
	markers []string

	// files may be written, as plain files. folders may be made and removed,
	// which says nothing of what is in them.
	files, folders []string
	// data is writable with all below it, but for notData and symbolic links,
	// through which the tool would later write somewhere else.
	data, notData []string
	// installs is writable with all below it.
	installs []string

	caches []cache
}

// A cache is a folder outside the project. None is a place that programs are
// started from, such as ~/.cargo/bin or npm's _npx, or holds settings.
type cache struct {
	// from lists where it may be. The first whose variable is set counts.
	from []string
	// parts narrows it to these folders.
	parts []string
}

const (
	autoPreset = "auto"
	gitPreset  = "git"
)

var presets = []preset{
	{
		// These are relative to each git folder: the repository's, its worktrees' and its submodules'.
		name: gitPreset,
		files: []string{
			"HEAD", "HEAD.lock", "[A-Z]*_[A-Z]*", // ORIG_HEAD, MERGE_MSG and the like
			"index", "index.*", "next-index-*", "sharedindex*", "addp-hunk-edit.diff", "rebased-patches",
			"packed-refs*", "shallow*", "gc.pid*", "gc.log*", "info/refs*",
		},
		folders: []string{"info", "worktrees"},
		data: []string{
			"objects", "refs", "logs", "reftable", "rebase-merge", "rebase-apply", "sequencer", "rr-cache", "lfs",
		},
		notData: []string{"objects/info/*alternates*"},
	},
	{
		name:    "go",
		markers: []string{"go.mod", "go.work"},
		files:   []string{"**/go.sum", "go.work.sum"},
		caches: []cache{
			{from: []string{"$GOCACHE", "$XDG_CACHE_HOME/go-build", "$HOME/.cache/go-build"}},
			{from: []string{"$GOMODCACHE", "$GOPATH/pkg/mod", "$HOME/go/pkg/mod"}},
			{from: []string{"$GOPATH/pkg/sumdb", "$HOME/go/pkg/sumdb"}},
		},
	},
	{
		name:     "node",
		markers:  []string{"package.json"},
		files:    []string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml"},
		installs: []string{"**/node_modules"},
		caches: []cache{
			{from: []string{"$npm_config_cache", "$NPM_CONFIG_CACHE", "$HOME/.npm"}, parts: []string{"_cacache", "_logs"}},
		},
	},
	{
		name:     "python",
		markers:  []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"},
		files:    []string{"**/__pycache__/*.pyc", ".coverage", "uv.lock", "poetry.lock", "Pipfile.lock"},
		folders:  []string{"**/__pycache__"},
		data:     []string{"**/.pytest_cache", "**/.mypy_cache", "**/.ruff_cache", "*.egg-info", "src/*.egg-info"},
		notData:  []string{"**/*.py", "**/*.py?", "**/*.pth", "**/*.so"},
		installs: []string{".venv", "venv", ".tox", ".nox"},
		caches: []cache{
			{from: []string{"$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip", "$HOME/.cache/pip"}},
			{from: []string{"$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv", "$HOME/.cache/uv"}},
		},
	},
	{
		name:     "rust",
		markers:  []string{"Cargo.toml"},
		files:    []string{"Cargo.lock"},
		installs: []string{"target"},
		caches: []cache{
			{from: []string{"$CARGO_HOME", "$HOME/.cargo"}, parts: []string{"registry", "git"}},
			{from: []string{"$CARGO_TARGET_DIR"}},
		},
	},
}
