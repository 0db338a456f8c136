package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// FileName is the name of a project's rules file.
const FileName = "roguard.toml"

const fileVersion = "1"

var (
	fileKeys = []string{"allow", "deny", "deny_read", "presets", "require", "after_edit", "max_turns", "version"}
	// userKeys only grant outside the folder.
	userKeys  = []string{"allow_read", "pass_env", "allow_outside"}
	kindOfKey = map[string]audit.RuleKind{
		"allow": audit.RuleAllow, "deny": audit.RuleDeny, "deny_read": audit.RuleDenyRead,
	}
)

// A source is a file of rules, and how far it is trusted.
type source struct {
	// name is how messages call it.
	name                     string
	isUsers, mayGrantOutside bool
}

// readRulesFile reads the named rules file, or else dir's own if there is one. Either is a project's, wherever
// it lies: a named one is often another checkout's, or a copy of the one on the main branch.
func (c *Config) readRulesFile(dir, named string) (err error) {
	file, shown := named, named
	if named == "" {
		file, shown = filepath.Join(dir, FileName), FileName
		if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if c.File, err = filepath.Abs(file); err != nil {
		return err
	}
	return c.readFile(file, source{name: shown}, "name a readable file with --policy")
}

func (c *Config) readFile(file string, from source, fix string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("cannot read the rules in %s: %w; %s", file, errors.Unwrap(err), fix)
	}
	parser := fileParser{Config: c, source: from}
	return parser.parse(data)
}

// Text that was copied from a web page brings no-break spaces. Inside a string they may be meant.
var stringOrPastedSpace = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\x{a0}`)

type fileParser struct {
	*Config
	source
	toml unstable.Parser
}

func (f *fileParser) parse(data []byte) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return fmt.Errorf("%s: %w; save it as UTF-8", f.name, err)
	}
	data = stringOrPastedSpace.ReplaceAllFunc(data, func(match []byte) []byte {
		if match[0] == '"' || match[0] == '\'' {
			return match
		}
		return []byte(" ")
	})
	// Only the decoder checks everything, and only the parser knows lines.
	if err := toml.Unmarshal(data, &map[string]any{}); err != nil {
		position := f.name
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decodeErr.Position()
			position = fmt.Sprintf("%s:%d", f.name, line)
		}
		return fmt.Errorf(`%s: not valid TOML: %s; write UTF-8 lines like allow = ["src", "docs"]`,
			position, strings.TrimPrefix(err.Error(), "toml: "))
	}
	for f.toml.Reset(data); f.toml.NextExpression(); {
		if err := f.entry(f.toml.Expression()); err != nil {
			return err
		}
	}
	return f.toml.Error()
}

func (f *fileParser) entry(node *unstable.Node) error {
	var parts []string
	var position string
	for it := node.Key(); it.Next(); {
		parts = append(parts, string(it.Node().Data))
		position = f.position(it.Node())
	}
	key := strings.Join(parts, ".")
	if node.Kind != unstable.KeyValue {
		return fmt.Errorf("%s: the file has no sections; remove the line [%s]", position, key)
	}
	value := node.Value()
	switch key {
	case "allow", "deny", "deny_read":
		return f.eachString(position, key, value, func(text, origin string) {
			if rest, ok := strings.CutPrefix(text, "!"); ok {
				text = "!" + strings.TrimSpace(rest)
			}
			rule := audit.Rule{Kind: kindOfKey[key], Pattern: text, Origin: origin}
			f.Rules = append(f.Rules, Rule{Rule: rule, MayGrantOutside: f.mayGrantOutside, IsDefault: f.isUsers})
		})
	case "allow_read", "pass_env", "allow_outside":
		return f.userEntry(position, key, value)
	case "presets":
		return f.eachString(position, key, value, func(text, origin string) {
			preset := Preset{Name: text, Origin: origin, MayGrantOutside: f.mayGrantOutside, IsDefault: f.isUsers}
			f.Presets = append(f.Presets, preset)
		})
	case "require":
		return f.eachCommand(position, key, value, f.Goal.require)
	case "after_edit":
		return f.eachCommand(position, key, value, f.Goal.afterEdit)
	case "max_turns":
		turns, err := strconv.ParseInt(string(value.Data), 0, 32)
		if err != nil || turns < 1 {
			return fmt.Errorf("%s: max_turns takes a number of 1 or more; write max_turns = %d",
				position, DefaultMaxTurns)
		}
		f.Goal.MaxTurns = int(turns)
		return nil
	case "version":
		if string(value.Data) != fileVersion {
			return fmt.Errorf("%s: this roguard reads version %s of the file; upgrade roguard, or correct the line",
				position, fileVersion)
		}
		return nil
	}
	known := fileKeys
	if f.isUsers {
		known = slices.Concat(fileKeys, userKeys)
	}
	return fmt.Errorf("%s: %w", position, unknown("key", key, known))
}

func (f *fileParser) userEntry(position, key string, value *unstable.Node) error {
	if !f.isUsers {
		return fmt.Errorf("%s: a project's file never grants outside its folder, so it cannot have %s; "+
			"give --%s, or move the line to your own config.toml", position, key, strings.ReplaceAll(key, "_", "-"))
	}
	return f.eachString(position, key, value, func(text, origin string) {
		switch {
		case !f.mayGrantOutside:
		case key == "allow_read":
			f.AllowRead = append(f.AllowRead, audit.Rule{Kind: audit.RuleAllowRead, Pattern: text, Origin: origin})
		case key == "pass_env":
			f.PassEnv = append(f.PassEnv, text)
		default:
			f.AllowOutside = append(f.AllowOutside, paths.Untilde(text, os.Getenv("HOME")))
		}
	})
}

// eachString visits a list of strings, or a string that stands for a list of one.
func (f *fileParser) eachString(position, key string, value *unstable.Node, visit func(text, origin string)) error {
	items := []*unstable.Node{value}
	if value.Kind == unstable.Array {
		items = nil
		for it := value.Children(); it.Next(); {
			items = append(items, it.Node())
		}
	}
	for _, item := range items {
		if item.Kind != unstable.String {
			return fmt.Errorf(`%s: %s takes strings; write %s = ["a", "b"]`, position, key, key)
		}
		visit(string(bytes.TrimSpace(item.Data)), f.position(item))
	}
	return nil
}

func (f *fileParser) eachCommand(position, key string, value *unstable.Node, add func(command string) error) error {
	var first error
	err := f.eachString(position, key, value, func(text, origin string) {
		if err := add(text); err != nil && first == nil {
			first = fmt.Errorf("%s: %s %w", origin, key, err)
		}
	})
	return cmp.Or(err, first)
}

// position returns the file and the line.
func (f *fileParser) position(node *unstable.Node) string {
	return fmt.Sprintf("%s:%d", f.name, f.toml.Shape(node.Raw).Start.Line)
}
