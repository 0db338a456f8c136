package integration

import "testing"

// packWheels makes the folder from which the installers take their packages, so that they need no registry.
const packWheels = "mkdir ../wheels; python ~/repack.py ../wheels setuptools hatchling editables pytest\n"

const pipOffline = "export PIP_NO_INDEX=1 PIP_FIND_LINKS=~/code/wheels PIP_DISABLE_PIP_VERSION_CHECK=1"

func TestToolsPython(t *testing.T) {
	workdays(t, map[string]workday{
		"pip": {
			project: "wheels python", prelude: pipOffline, setup: packWheels,
			chores: []chore{
				{
					script: "python -m venv .venv; . .venv/bin/activate; pip install -e . pytest; answer; pytest -q",
					prints: `answer 42\n(?s:.*)1 passed`,
				},
				{script: ".venv/bin/pip wheel --no-deps -w dist .", prints: `Successfully built my-app`},
				{script: "python -m build --no-isolation", prints: `built my_app-1.0.tar.gz and my_app-1.0-py3`},
				{script: "rm -r .venv build dist src/*.egg-info; ls -A", prints: `\.pytest_cache\nREADME.md\npyproject`},
			},
		},
		"uv": {
			project: "wheels python uv", authoring: packWheels + "uv lock", setup: packWheels,
			chores: []chore{
				{script: "uv sync --locked; uv run answer; uv run pytest -q", prints: `answer 42\n(?s:.*)1 passed`},
				{script: "uv build", prints: `built dist/app-1.0.tar.gz\n.*built dist/app-1.0-py3`},
				{script: "uvx --no-index -f ../wheels --from pygments pygmentize -V", prints: `Pygments version`},
				{
					script: "uv add pathspec; git commit -am add", also: "--allow pyproject.toml",
					prints: `\+ pathspec(?s:.*)2 files changed`,
				},
				{
					script: "uv venv --clear; uv pip install pluggy",
					prints: `Resolved .*\n(Prepared .*\n)?Installed .*\n \+ pluggy`,
				},
			},
		},
		"poetry": {
			project: "wheels python poetry", authoring: "poetry lock", setup: packWheels,
			chores: []chore{
				{script: "poetry install; poetry run answer", prints: `answer 42\n`},
				{script: "poetry build", prints: `Built app-1.0.tar.gz(?s:.*)Built app-1.0-py3`},
				{
					script: "poetry add ../wheels/iniconfig-*; git commit -am add",
					also:   "--allow pyproject.toml", prints: `2 files changed`,
				},
				{script: "poetry run pytest -q", prints: `1 passed`},
			},
		},
		"pytest": {
			project: "python hypothesis",
			chores: []chore{
				{
					script: "pytest -n 2 --cov app --cov-report term --cov-report html --cov-report xml",
					prints: `TOTAL .* 75%(?s:.*)2 passed`,
				},
				{script: "coverage run -p -m pytest -q tests/test_app.py", prints: `1 passed`},
				{script: "coverage combine; coverage report; coverage erase", prints: `TOTAL .*%`},
			},
		},
		"linters": {
			project: "python",
			chores: []chore{
				{script: "mypy src tests", prints: `Success: no issues found in 2 source files`},
				{script: "ruff check --fix; ruff format; ruff clean", prints: `All checks passed!\n.*left unchanged`},
			},
		},
		"tox": {
			project: "wheels python", prelude: pipOffline, setup: packWheels,
			chores: []chore{{script: "tox", prints: `1 passed(?s:.*)congratulations`}},
		},
	})
}
