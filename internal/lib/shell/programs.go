package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// wrappers run the rest of their arguments, and end as that does.
var wrappers = [][]string{
	{"env"}, {"time"}, {"timeout"}, {"nice"}, {"nohup"}, {"command"}, {"exec"}, {"stdbuf"}, {"xvfb-run"},
	{"npx"}, {"bunx"}, {"uvx"}, {"npm", "exec"}, {"pnpm", "exec"}, {"yarn", "exec"}, {"bundle", "exec"},
	{"uv", "run"}, {"poetry", "run"}, {"pipenv", "run"}, {"pdm", "run"}, {"hatch", "run"},
}

var wrapperOption = regexp.MustCompile(`^(-|\w+=|[\d.]+[smhd]?$)`)

// wrapperValues are the options whose value is the next word.
var wrapperValues = map[string][]string{
	"env": {"-u", "--unset", "-C", "--chdir"}, "timeout": {"-s", "--signal"}, "exec": {"-a"},
}

// Unwrap returns the command that argv is really for: "timeout 60 uv run pytest" runs pytest.
func Unwrap(argv []string) []string {
	at := slices.IndexFunc(wrappers, func(w []string) bool {
		return len(argv) > len(w) && path.Base(argv[0]) == w[0] && slices.Equal(argv[1:len(w)], w[1:])
	})
	if at < 0 {
		return argv
	}
	rest := argv[len(wrappers[at]):]
	wrapper := wrappers[at][0]
	if wrapper == "command" && strings.EqualFold(rest[0], "-v") {
		return argv // It only looks the program up.
	}
	for len(rest) > 0 && wrapperOption.MatchString(rest[0]) {
		if len(rest) > 1 && slices.Contains(wrapperValues[wrapper], rest[0]) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	return Unwrap(rest)
}

// Programs returns the arguments of each program that script names, also inside `sh -c` and behind wrappers.
func Programs(script string) (programs [][]string) {
	for _, command := range Commands(script) {
		if len(command.Argv) == 0 {
			continue
		}
		programs = append(programs, command.Argv)
		inner := Unwrap(command.Argv)
		if len(inner) > 0 && len(inner) < len(command.Argv) {
			programs = append(programs, inner)
		}
		if nested, ok := Script(inner); ok {
			programs = append(programs, Programs(nested)...)
		}
	}
	return programs
}

// plainPrograms start no other program.
var plainPrograms = strings.Fields(`: [ basename cat cd chmod cmp cp cut date diff dirname du echo false grep head ln
	ls mkdir mv printf pwd readlink realpath rm rmdir sleep stat tail tee test touch tr true uniq wc which`)

// IsPlain reports whether script can start no program but those that it names.
func IsPlain(script string) bool {
	commands := Commands(script)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(c Command) bool {
		return len(c.Argv) > 0 && !slices.Contains(plainPrograms, c.Argv[0])
	})
}
