package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/paths"
)

type initFlags struct {
	dir, hooks    string
	imports       []string
	write, dryRun bool
}

func initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first roguard.toml for a project, or add roguard's hooks to a client",
		Long: `Write a first roguard.toml for a project, or add roguard's hooks to a client.

run adds its hooks to Claude Code by itself. Codex, Gemini CLI and a client that a script
starts need them in their settings: --hooks prints those. Outside a run they do nothing.`,
		Example: `  roguard init
  roguard init --import claude --dry-run
  roguard init --hooks codex --write`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case flags.hooks != "" && (flags.dryRun || flags.imports != nil), flags.hooks == "" && flags.write:
				return usageError(cmd, errors.New("--hooks goes with --write, and --import with --dry-run"))
			case flags.hooks != "":
				return flags.addHooks()
			}
			return flags.writeRules()
		},
	}
	importable := strings.Join(clientNames(hasControls), ", ")
	hookable := strings.Join(clientNames(hasHooks), ", ")
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&flags.dir, "directory", "C", ".", "set up the project in `DIR`")
	cmd.Flags().StringArrayVar(&flags.imports, "import", nil,
		"carry over the deny rules of `CLIENT` (repeatable): "+importable)
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "print the rules instead of writing them")
	cmd.Flags().StringVar(&flags.hooks, "hooks", "",
		"instead, print the settings that make `CLIENT` call roguard: "+hookable)
	cmd.Flags().BoolVar(&flags.write, "write", false, "with --hooks, add them to the project's settings")
	return cmd
}

func (f *initFlags) writeRules() error {
	dir, _ := paths.Resolve(f.dir) // if this fails, ForProject says why
	start := evidence.Snapshot(dir, nil)
	var controls []client.Control
	for _, name := range f.imports {
		named, err := clientNamed(name, hasControls)
		if err != nil {
			return err
		}
		setup := start.Setup(named)
		warn(setup.Warnings)
		isDenyRule := func(c client.Control) bool { return c.Kind == client.DenyRule }
		if !slices.ContainsFunc(setup.Controls, isDenyRule) {
			say("warning: %s has no deny rules here", name)
		}
		controls = append(controls, setup.Controls...)
	}
	text, warnings, err := suggest.ForProject(f.dir, controls)
	if err != nil {
		return err
	}
	warn(warnings)
	if f.dryRun {
		_, err = os.Stdout.WriteString(text)
		return err
	}
	file := filepath.Join(f.dir, config.FileName)
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists, and is left as it is; --dry-run prints what init would write", file)
	}
	if err := saveFile(file, []byte(text)); err != nil {
		return err
	}
	inform("wrote %s; read it, then try `roguard run -- COMMAND`", file)
	return nil
}

func (f *initFlags) addHooks() error {
	named, err := clientNamed(f.hooks, hasHooks)
	if err != nil {
		return err
	}
	dialect := named.Hooks.Dialect()
	file := filepath.Join(f.dir, dialect.File)
	var content []byte
	if f.write {
		if content, err = os.ReadFile(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot read the settings: %w", err)
		}
	}
	settings, err := client.ParseObject(content)
	if err == nil {
		hook := client.OwnHook{Command: named.PortableHook(), Timeout: time.Hour, Turns: config.DefaultMaxTurns}
		err = dialect.AddHook(&settings, hook)
	}
	if err != nil {
		return fmt.Errorf("%s is left as it is: %w; leave out --write, and add the lines yourself", file, err)
	}
	text := settings.JSON()
	_ = text.Indent(jsontext.WithIndent("  ")) // it has just been parsed
	text = append(text, '\n')
	if !f.write {
		inform("add these lines to %s, or have --write do it", file)
		_, err = os.Stdout.Write(text)
	} else if err = saveFile(file, text); err == nil {
		inform("%s calls roguard's hooks", file)
	}
	if err == nil && dialect.Trust != "" {
		say("then %s", dialect.Trust)
	}
	return err
}

// saveFile replaces a file whole or not at all. A link to it, and its mode, stay.
func saveFile(name string, content []byte) error {
	target, err := paths.Resolve(name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o777)
	}
	if err == nil {
		err = renameio.WriteFile(target, content, 0o666, renameio.WithTempDir(filepath.Dir(target)))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}
