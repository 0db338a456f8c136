package toolchain

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// hooksTool is the row of the programs that install git's hooks whenever a project's packages are installed.
// A run may not, and is no worse off for that.
var hooksTool = Tool{
	Name: "hooks",
	Noise: []Noise{
		{By: anyProgram, Op: PrecedesHookInstall},
		{
			Paths: gitFolder + `/(hooks(/[a-z-]+(\.old)?)?|info/lefthook\.checksum)$`,
			By:    isLefthookInPassing, Op: changes,
		},
	},
}

// SkipHookInstall returns the variables that tell a project's manager of hooks to install none.
func SkipHookInstall(project fs.FS) []string {
	// This one's postinstall script cannot be told from another package's, whose try at a hook would be news.
	if bytes.Contains(contentOf(project, "package.json"), []byte(`"simple-git-hooks"`)) {
		return []string{"SKIP_INSTALL_SIMPLE_GIT_HOOKS=1"}
	}
	return nil
}

// PrecedesHookInstall reports whether e is git finding its repository for husky. Husky fails the whole install if it
// cannot write its hooks, but skips them if git fails. Its variable HUSKY=0 would also turn off those that are there.
func PrecedesHookInstall(e *audit.Event) bool {
	if e.Op != audit.OpRead || !strings.HasSuffix(e.Path, ".git/config") && path.Base(e.Path) != ".git" {
		return false
	}
	p := e.Process
	if p == nil || p.Parent == nil || len(p.Argv) == 0 || !isGit(p) || !isJavaScript(p.Parent) {
		return false
	}
	// Version 9 starts by naming its folder, even if a script of the project imports it. Earlier ones just ask.
	args := p.Argv[1:]
	namesFolder := len(args) == 3 && args[0] == "config" && args[1] == "core.hooksPath" && path.Base(args[2]) == "_"
	onlyAsks := slices.Equal(args, []string{"rev-parse"})
	return namesFolder || onlyAsks && (runsPackage("husky")(p.Parent) || isInInstall(p.Parent))
}

// packageInstall matches the command line of a package manager that installs. Yarn needs no verb for that.
var packageInstall = lazyRegexp(
	`^(?:\S+ )?(?:\S*/)?(?:(?:p?npm|bun|yarn)\S* (?:-\S+ )*(?:install|i|ci|add)(?: |$)|yarn\S*(?: -\S+)* *$)`)

// isInInstall reports whether p is a script that an install runs. One that imports husky need not name it.
func isInInstall(p *audit.Process) bool {
	for above := p.Parent; above != nil; above = above.Parent {
		isManager := isJavaScript(above) || isProgram(above, "pnpm")
		if isManager && packageInstall().MatchString(strings.Join(above.Argv, " ")) {
			return true
		}
	}
	return false
}

// HookInstallStandIn returns what p is to run in place of the file at name, or nil. `lefthook install` fails if it
// cannot write its hooks anew, even if they are there, and takes the project's install with it.
func HookInstallStandIn(p *audit.Process, name string) []byte {
	if p == nil || !strings.HasSuffix(name, "/lefthook/bin/index.js") || !isJavaScript(p) || len(p.Argv) < 3 ||
		!strings.Contains(p.Argv[1], "lefthook") || p.Argv[2] != "install" {
		return nil
	}
	return []byte(`console.error("roguard: lefthook install was skipped, since a run may not change git's hooks")`)
}

// isLefthookInPassing leaves out an install that was asked for, which fails, so that the user must learn why.
func isLefthookInPassing(p *audit.Process) bool {
	isPostinstall := p.Parent != nil && runsPackage("postinstall")(p.Parent)
	return isProgram(p, "lefthook") && (isPostinstall || slices.Contains(p.Argv, "run"))
}

var isJavaScript = anyOf("node", "bun", "deno")

// runsPackage matches a JavaScript runtime whose command line names the package.
func runsPackage(name string) func(*audit.Process) bool {
	return func(p *audit.Process) bool {
		namesIt := func(arg string) bool { return strings.Contains(arg, name) }
		return isJavaScript(p) && slices.ContainsFunc(p.Argv, namesIt)
	}
}
