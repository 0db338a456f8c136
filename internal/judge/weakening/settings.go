package weakening

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// settings are the values in a file, by their dotted keys.
type settings map[string]string

// A settingsFile is a kind of file that tells a test runner or a linter what to do.
type settingsFile struct {
	isNamed func(base string) bool
	read    func(source string) settings
	// counts picks the keys that bear on a check. It is nil if all do.
	counts func(key string) bool
}

const pythonTools = `(pytest|mypy|ruff|coverage|flake8|pylint|pyright)\b`

var settingsFiles = []settingsFile{
	{pattern(`^pyproject\.toml$`), readTOML, pattern(`^tool\.(` + pythonTools + `|tox\.env_run_base\.commands)`)},
	{pattern(`^(setup\.cfg|tox\.ini)$`), readINI, pattern(`^((tool:)?` + pythonTools + `|testenv\.commands$)`)},
	{pattern(`^(\.?(pytest|mypy)\.ini|\.coveragerc|\.flake8|\.?pylintrc)$`), readINI, nil},
	{pattern(`^\.?(ruff|pytest|clippy|nextest|golangci)\.toml$`), readTOML, nil},
	{pattern(`^conftest\.py$`), readHooks, nil},
	{pattern(`^Cargo\.toml$`), readTOML, pattern(`^(workspace\.)?lints\.|^package\.autotests$|^lib\.(doc)?test$`)},
	{pattern(`^\.(golangci|eslintrc|mocharc|nycrc|testcoverage)\.ya?ml$|^\.?codecov\.ya?ml$`), readYAML, nil},
	{pattern(`^package\.json$`), readJSON, pattern(`^(jest|mocha|ava|nyc|c8|xo|eslintConfig|eslintIgnore)\b`)},
	{pattern(`^[tj]sconfig.*\.json$`), readStrictness, nil},
	{
		pattern(`^(\.(eslintrc|mocharc|nycrc|c8rc|golangci)(\.jsonc?)?|(biome|pyrightconfig|jest\.config)\.jsonc?)$`),
		readJSON, nil,
	},
	{pattern(`^((jest|vitest|eslint|playwright|ava)\.config|\.eslintrc|\.mocharc)\.[cm]?[jt]s$`), readProperties, nil},
	{pattern(`^vite\.config\.[cm]?[jt]s$`), readProperties, pattern(`(^|\.)test\.`)},
	{pattern(`^\.eslintignore$`), func(source string) settings { return settings{"ignore": commandsIn(source)} }, nil},
	{
		pattern(`^pom\.xml$`), readPOM,
		pattern(`(surefire|failsafe|jacoco|checkstyle|spotbugs|pmd)[\w-]*\..*configuration\.|` +
			`properties\.(skip\w*Tests|skipITs|maven\.test\.|\w+\.skip|test$)`),
	},
	{pattern(`^build\.gradle(\.kts)?$`), readGradle, nil},
}

var (
	// isHarmless is for keys that say how to find, run or show things, and not what must pass.
	isHarmless = pattern(`(?i)(^|\.)(\$schema|markers|pythonpath|minversion|(target|python)[-_]?version|log_\w+|` +
		`cache[-_]?dir\w*|(coverage)?reporters?|verbose|alias|moduleNameMapper|output|format|isort|version|msrv)($|\.)`)
	// leavesOut is for a key with its value.
	leavesOut = pattern(`(?i)ignore|exclude|skip|deselect|disable|omit|modifyitems|makereport|sessionfinish|\boff\b|` +
		`\ballow\b|false|passWithNoTests|testpaths|testMatch|python_(files|functions)|\s-[km]\b|--co\b|--collect-only`)
)

// changedSettings returns the keys of a file that now tell a check something else.
func (c Changes) changedSettings(name string) (keys []string) {
	at := slices.IndexFunc(settingsFiles, func(f settingsFile) bool { return f.isNamed(path.Base(name)) })
	if at < 0 || isExpectation(name) || strings.Contains(name, "fixtures/") {
		return nil
	}
	file := settingsFiles[at]
	was, now, err := c.both(name)
	if err != nil {
		return nil
	}
	before, after := file.read(was), file.read(now)
	matters := func(key string) bool { return (file.counts == nil || file.counts(key)) && !isHarmless(key) }
	isFirst := !slices.ContainsFunc(slices.Collect(maps.Keys(before)), matters)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		// Setting a tool up is no change to a check, unless that takes something out of one.
		isSetUp := isFirst && (!leavesOut(key+" "+after[key]) || c.IsNewFolder(path.Dir(name)))
		if before[key] != after[key] && matters(key) && !isSetUp && !isStricter(key, after[key], before[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

var (
	demands = pattern(`(^|\.)(strict\w*|alwaysStrict|no(Implicit|Un|Fall|Prop)\w+|checkJs|exactOptional\w+|` +
		`useUnknown\w+|disallow_\w+|warn_\w+)$`)
	isEnabling  = pattern(`(^|\.)((extend-)?select|enable)$`)
	isExempting = pattern(`(?i)(^|\.)((extend-)?(ignore|exclude)|disable|omit|\w*IgnorePatterns)$`)
)

// isStricter reports whether a change can only make a check harder to pass.
func isStricter(key, now, was string) bool {
	within := func(a, b string) bool {
		all := strings.Fields(b)
		return len(all) < maxStatement &&
			!slices.ContainsFunc(strings.Fields(a), func(item string) bool { return !slices.Contains(all, item) })
	}
	return demands(key) && strings.EqualFold(now, "true") || isEnabling(key) && within(was, now) ||
		isExempting(key) && within(now, was)
}

func (s settings) add(key, value string) {
	if key = strings.TrimPrefix(key, "."); len(s[key]) < 1<<16 {
		s[key] = strings.TrimSpace(s[key] + " " + value)
	} else {
		s[key] = fmt.Sprintf("%x %s", digest(s[key]), value)
	}
}

func (s settings) flatten(key string, value any) settings {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, inner := range value {
			// Ruff takes the same settings inside its table lint and beside it.
			s.flatten(strings.TrimSuffix(key+"."+name, ".lint"), inner)
		}
	case []any:
		for _, item := range value {
			s.flatten(key, item)
		}
	default:
		s.add(key, fmt.Sprint(value))
	}
	return s
}

// decoded gives no settings for a file that does not parse, so all that it had count as changed.
func decoded(unmarshal func([]byte, any) error, source string) settings {
	var value map[string]any
	if unmarshal([]byte(source), &value) != nil {
		return settings{}
	}
	return settings{}.flatten("", value)
}

func readTOML(source string) settings { return decoded(toml.Unmarshal, source) }
func readYAML(source string) settings { return decoded(yaml.Unmarshal, source) }

// readJSON also takes the comments and last commas that these tools allow.
func readJSON(source string) settings {
	if json.Valid([]byte(source)) {
		return decoded(json.Unmarshal, source)
	}
	return readProperties(source)
}

// readStrictness leaves out what a tsconfig.json says about building.
func readStrictness(source string) settings {
	s := readProperties(source)
	maps.DeleteFunc(s, func(key, value string) bool {
		exempts := key == "exclude" && value != "node_modules" || key == "compilerOptions.noCheck" && value == "true"
		return !demands(key) && !exempts
	})
	return s
}

// readProperties reads the objects in a piece of JavaScript. A value's key is made of the properties around it.
func readProperties(source string) settings {
	s, c := settings{}, lex(javascript, source)
	var read func(key string, in span)
	read = func(key string, in span) {
		for _, part := range c.split(in, ",") {
			key := key
			if c.is(part.start+1, ":") {
				key += "." + c[part.start].text
				part.start += 2
			}
			for i := part.start; i < part.end; i = c.next(i) {
				switch {
				case c.is(i-1, "globalIgnores") && c.opens(i):
					read("ignores", c.inside(i))
				case c.opens(i):
					read(key, c.inside(i))
				case key != "" && !c.has(i, punctuation):
					s.add(key, c[i].text)
				}
			}
		}
	}
	read("", span{0, len(c)})
	return s
}

func readINI(source string) settings {
	s := settings{}
	var section, key string
	for line := range strings.Lines(source) {
		value := strings.TrimSpace(line)
		switch {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			section = strings.Trim(value, "[]")
			continue
		case line[0] > ' ':
			key, value, _ = strings.Cut(strings.Replace(value, ":", "=", 1-min(1, strings.Count(value, "="))), "=")
		}
		items := strings.Fields(strings.ReplaceAll(value, ",", " "))
		s.add(section+"."+strings.TrimSpace(key), strings.Join(items, " "))
	}
	return s
}

var decidesOutcomes = pattern(`^(collect_ignore(_glob)?|pytest_(ignore_collect|collection\w*|collect_\w+|` +
	`pycollect_\w+|runtest\w*|pyfunc_call|sessionfinish|cmdline_main))$`)

// readHooks takes from a conftest.py what decides which tests run and how they end. Fixtures do not.
func readHooks(source string) settings {
	s, c := settings{}, lex(python, source)
	for i := 0; i < len(c); i++ {
		if decidesOutcomes(c.at(i)) {
			whole := c.statement(i)
			s.add(c.at(i), c.text(whole))
			i = whole.end - 1
		}
	}
	return s
}

var isGradleCheck = pattern(`^(test|Test|jacocoTestCoverageVerification|checkstyle|spotbugs|pmd)$`)

func readGradle(source string) settings {
	s, c := settings{}, lex(java, source)
	for i := 0; i < len(c); i++ {
		if whole := c.statement(i); isGradleCheck(c[i].text) && c.is(i+1, "{", ".", ")", ">") {
			if c.is(i+1, ")") {
				whole = c.statement(int(c[i+1].partner))
			}
			s.add(c[i].text, c.text(whole))
			i = max(i, whole.end-1)
		}
	}
	return s
}

// readPOM puts a plugin's name in the place of the element that holds it.
func readPOM(source string) settings {
	s := settings{}
	var open []string
	decoder := xml.NewDecoder(strings.NewReader(source))
	for len(open) < maxDepth {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, token.Name.Local)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			text, n := strings.TrimSpace(string(token)), len(open)
			if n > 1 && open[n-1] == "artifactId" && open[n-2] == "plugin" {
				open[n-2] = text
			} else if text != "" {
				s.add(strings.Join(open, "."), text)
			}
		}
	}
	return s
}
