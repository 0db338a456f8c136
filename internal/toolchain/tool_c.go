package toolchain

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
)

// cmakeTool is the row of CMake and CTest.
var cmakeTool = Tool{
	Name: "cmake",
	Preset: &Preset{
		Markers:         []string{"CMakeLists.txt"},
		FindTestCommand: cmakeTestCommand,
		// These are what a build in the source tree adds, but for its makefiles, which could be anybody's.
		Files: []string{
			"CMakeCache.txt", "DartConfiguration.tcl", "install_manifest.txt",
			"**/cmake_install.cmake", "**/CTestTestfile.cmake",
		},
		Folders:  []string{"Testing"},
		Data:     []string{"Testing/Temporary"},
		Installs: []string{"**/CMakeFiles"},
		Trees:    []string{"build"},
	},
	Tests:             []string{`ctest`},
	Builds:            []string{`cmake --build`},
	SkipsTests:        []string{"-N", "--show-only"},
	Narrows:           []string{"-R", "-E", "-L", "-LE", "-I", "--tests-regex", "--exclude-regex", "--rerun-failed"},
	Summaries:         []Summary{{Job: Testing, Failed: `\d+% tests passed, [1-9]`, Passed: `100% tests passed`}},
	Temporaries:       []Temporary{{Name: `(.+)\.tmp[0-9a-f]{1,5}`, By: anyOf("cmake", "ctest")}},
	BuildFolders:      []string{"CMakeFiles"},
	DependencyFolders: []string{"_deps"},
}

// makeTool is the row of Make, of the compilers that it runs in the source tree, and of other task runners.
var makeTool = Tool{
	Name: "make",
	Preset: &Preset{
		Markers:         []string{"Makefile", "GNUmakefile", "makefile"},
		FindTestCommand: makeTestCommand,
		Files:           []string{"**/*.o", "**/*.gcno", "**/*.gcda"},
	},
	Tasks:       []string{`(?:make|just|task|mise(?: run| r)?)(?: -[Cfj] \S+| -\S+| \w+=\S*)* `},
	ChainsTasks: true,
	TaskRunners: []string{"make", "just", "task", "mise"},
	Outputs:     []string{".o", ".gcno", ".gcda"},
}

// autotoolsTool is the row of Autoconf, Automake and Libtool. It needs no preset, since a project ignores what they
// leave behind.
var autotoolsTool = Tool{
	Name: "autotools",
	Temporaries: []Temporary{
		{Name: `actmp\.\w{10}`},
		{Name: `(.+\.lo)T`},
		// These are configure's probes. None may end in .py, since pytest would load a conftest.py.
		{Name: `(?:lib)?conf(?:test|tst|defs|cache|inc|mf|\d)[\w-]*(?:\.[^pP]\w*)*`, By: isConfiguring},
		{Name: `conf[[:alnum:]]{6}|\.tst|a\.out|libtoolT|so_locations`, By: isConfiguring},
	},
	BuildFolders: []string{".deps", ".libs", "autom4te.cache"},
	Outputs:      []string{".trs", ".dirstamp", "stamp-h1", "config.status"},
}

// isConfiguring reports whether p is a shell that runs configure or config.status, or was started by one.
func isConfiguring(p *audit.Process) bool {
	isScript := func(arg string) bool { return path.Base(arg) == "configure" || path.Base(arg) == "config.status" }
	for ; p != nil; p = p.Parent {
		if (isShell(p) || isProgram(p, "sh") || isProgram(p, "busybox")) && slices.ContainsFunc(p.Argv, isScript) {
			return true
		}
	}
	return false
}
