package toolchain

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// pythonTool is the row of Python's installers, test runners and linters.
var pythonTool = Tool{
	Name: "python",
	Preset: &Preset{
		Markers:         []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"},
		FindTestCommand: pythonTestCommand,
		Files: []string{
			"**/__pycache__/*.pyc", "uv.lock", "poetry.lock", "Pipfile.lock",
			// Each process has a .coverage.HOST.PID.RANDOM. It is no temporary, since a later run may combine it.
			".coverage", ".coverage.*.*.*", "coverage.xml", "coverage.json", "coverage.lcov",
		},
		Folders: []string{"**/__pycache__"},
		Data: []string{
			"**/.pytest_cache", "**/.mypy_cache", "**/.ruff_cache", "**/.hypothesis", "*.egg-info", "src/*.egg-info",
			"htmlcov",
		},
		NotData:  []string{"**/*.py", "**/*.py?", "**/*.pth", "**/*.so"},
		Installs: []string{".venv", "venv", ".tox", ".nox"},
		Caches:   pythonCaches,
	},
	Tests: []string{
		`py\.?test|nose2|nosetests|tox|nox`,
		`python[\d.]*` + flags + ` -m (?:pytest|unittest|nose2?|tox|doctest)`,
		`coverage run` + flags + ` -m (?:pytest|unittest)`,
		`(?:python[\d.]* )?(?:\./)?(?:manage|setup)\.py test`,
		`python[\d.]*` + flags + ` (?:\S*/)?(?:test_\w+|\w+_test|runtests)\.py`,
	},
	Lints:      []string{`ruff check|flake8|pylint`},
	TypeChecks: []string{`mypy|(?:based)?pyright|(?:ty|pyrefly) check`},
	Formats:    []string{`black|isort|ruff format`},
	Narrows:    strings.Fields(`-k -m --lf --last-failed --sw --stepwise --deselect --ignore --ignore-glob`),
	Sources:    []string{".py", ".pyi"},
	Summaries: []Summary{
		{
			Job:    Testing,
			Failed: `=* ?(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in [\d.]+s|FAILED (?:\(\w+=|\S+::)`,
			Passed: `=* ?\d+ passed.* in [\d.]+s|OK(?: \(.*\))?$`,
		},
		{Job: Linting, Failed: `Found \d+ errors?\.$`, Passed: `All checks passed!`},
		{Job: TypeChecking, Failed: `Found \d+ errors? in `, Passed: `Success: no issues found|0 errors, `},
	},
	Noise: []Noise{
		{Paths: `(^|/)__pycache__(/[^/]+\.pyc(\.\d+)?)?$`, By: program("python"), Op: changes, Unguarded: anything},
		{
			Paths: `(^|/)(\.pytest_cache|pytest-cache-files-\w+)` +
				`(/(README\.md|\.gitignore|CACHEDIR\.TAG|v|v/cache(/\w+)?))?$`,
			By: program("python"), Op: changes, Unguarded: anything,
		},
	},
	Temporaries: []Temporary{
		{Name: `pytest-cache-files-\w+`, Becomes: ".pytest_cache", Folder: true},
		// Setuptools copies a source distribution's files to NAME-VERSION, and packs that.
		{Name: `[\w.-]+-\d[\w.+!]*`, By: buildsSourceDistribution},
	},
	BuildFolders: []string{
		"__pycache__", ".venv", "venv", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache", "htmlcov",
		".hypothesis", "*.egg-info",
	},
	DependencyFolders: []string{"site-packages", ".venv", "venv", ".tox", ".nox"},
	Outputs:           []string{".pyc", ".coverage"},
	Installations: []string{
		"$PYENV_ROOT", "$HOME/.pyenv", "$VIRTUAL_ENV", "$CONDA_PREFIX", "$HOME/.virtualenvs", "$HOME/.conda/envs",
		"$XDG_DATA_HOME/virtualenvs", "$XDG_DATA_HOME/pipx", "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/uv/tools",
	},
}

// buildsSourceDistribution matches setup.py sdist, and a build backend as pip, build, uv and tox start it.
func buildsSourceDistribution(p *audit.Process) bool {
	return isProgram(p, "python") && slices.ContainsFunc(p.Argv, func(arg string) bool {
		return arg == "sdist" || strings.Contains(arg, "build_sdist") ||
			strings.HasSuffix(arg, "pyproject_api/_backend.py")
	})
}
