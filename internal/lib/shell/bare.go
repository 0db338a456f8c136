package shell

import (
	"path"
	"slices"
	"strings"
)

// valueOptions has the programs that take options before their subcommand, and those of the options whose value is
// the next word.
var valueOptions = map[string]string{
	"git":       "-C -c --git-dir --work-tree --namespace --config-env --attr-source",
	"gh":        "-R --repo",
	"go":        "-C",
	"cargo":     "-C -Z --config --color",
	"npm":       "-C -w --prefix --workspace --registry --userconfig --loglevel --cache",
	"pnpm":      "-C -F --dir --filter",
	"yarn":      "--cwd",
	"pip":       "--python --proxy --cache-dir --log",
	"uv":        "--directory --project --cache-dir --config-file",
	"docker":    "-H -c -l --host --context --config --log-level",
	"kubectl":   "-n -s --namespace --context --kubeconfig --cluster --user --server",
	"helm":      "-n --namespace --kube-context --kubeconfig",
	"terraform": "",
	"aws":       "--profile --region --output --endpoint-url",
}

// Bare returns argv without what stands before its subcommand: `git -C x reset --hard` is `git reset --hard`.
func Bare(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	program, rest := path.Base(argv[0]), argv[1:]
	if strings.HasPrefix(program, "python") && len(rest) > 1 && rest[0] == "-m" {
		return Bare(rest[1:])
	}
	if subcommand, isGits := strings.CutPrefix(program, "git-"); isGits {
		return slices.Concat([]string{"git", subcommand}, rest)
	}
	options, hasSubcommands := valueOptions[program]
	for hasSubcommands && len(rest) > 0 && strings.IndexAny(rest[0], "-+") == 0 {
		if len(rest) > 1 && slices.Contains(strings.Fields(options), rest[0]) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return argv
	}
	return slices.Concat(argv[:1], rest)
}
