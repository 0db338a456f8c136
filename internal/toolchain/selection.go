package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// A Selection is the part of a project that a command works on.
type Selection struct {
	tool *Tool
	task string
	// targets are its operands as absolute paths. One that ends in /... takes in all that is below it.
	targets []string
	// filters are the options that leave something out, and additions those that bring more in.
	filters, additions []string
	isWhole            bool
}

const andBelow = "/..."

var (
	// The values of these options are no targets.
	valueFlags = strings.Fields(`-c --config --cov --cov-report --tb --reporter --test-reporter -coverprofile -o -p -W
		--manifest-path --target --color --format --import --require --loader`)
	additionFlags = strings.Fields(`-tags --tags --features -F`)
	// usualTargets hold all of a project's tests, or all of its code.
	usualTargets = strings.Fields(`. ... test tests spec __tests__ src`)
	verbs        = strings.Fields(`-- run discover`)
	quantity     = lazyRegexp(`^(?:[\d.]+[smh%]?|auto)$`)
)

// Selection returns what the command works on if it is started in dir.
func (w Work) Selection(dir string) Selection {
	s := Selection{tool: w.Tool, task: w.Task}
	if w.Tool == nil {
		return s
	}
	var operands []string
	operands, s.filters, s.additions = optionsOf(w.Tool, w.Args)
	// The words that name the command may select too, as in `mvn -Dtest=A test` and `python test_a.py`.
	for word := range strings.FieldsSeq(w.Command) {
		flag, _, _ := strings.Cut(word, "=")
		isTestFile := path.Ext(word) == ".py" && strings.Contains(path.Base(word), "_")
		if isTestFile || flag != "-m" && slices.Contains(w.Tool.Narrows, flag) {
			s.filters = append(s.filters, w.Command)
		}
	}
	isUsual := func(target string) bool { return slices.Contains(usualTargets, path.Clean(target)) }
	s.isWhole = s.filters == nil && (operands == nil || slices.ContainsFunc(operands, isUsual))
	if operands == nil {
		operands = []string{"."}
	}
	for _, operand := range operands {
		target := paths.Absolute(dir, strings.ReplaceAll(operand, "::", "/"))
		if !w.Tool.NamesPackages {
			target = path.Join(target, andBelow)
		}
		s.targets = append(s.targets, target)
	}
	return s
}

// optionsOf sorts the arguments that bear on a selection. An option is joined to its value.
func optionsOf(tool *Tool, args []string) (operands, filters, additions []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		flag, _, hasValue := strings.Cut(arg, "=")
		narrows, adds := slices.Contains(tool.Narrows, flag), slices.Contains(additionFlags, flag)
		isLast := i+1 == len(args) || strings.HasPrefix(args[i+1], "-")
		if !hasValue && !isLast && (narrows || adds || slices.Contains(valueFlags, flag)) {
			i++
			arg += "=" + args[i]
		}
		switch {
		case narrows:
			filters = append(filters, arg)
		case adds:
			additions = append(additions, arg)
		case !strings.HasPrefix(arg, "-") && !slices.Contains(verbs, arg) && !quantity().MatchString(arg):
			operands = append(operands, arg)
		}
	}
	return operands, filters, additions
}

// IsWhole reports whether the command asks for no particular part.
func (s Selection) IsWhole() bool { return s.isWhole }

// Covers reports whether s takes in all that other does.
func (s Selection) Covers(other Selection) bool {
	isOutside := func(target string) bool {
		return !slices.ContainsFunc(s.targets, func(own string) bool {
			folder, isTree := strings.CutSuffix(own, andBelow)
			return own == target || isTree && paths.Within(target, folder)
		})
	}
	return s.tool != nil && s.tool == other.tool && s.task == other.task && isSubset(s.filters, other.filters) &&
		isSubset(other.additions, s.additions) && !slices.ContainsFunc(other.targets, isOutside)
}

// Names reports whether a package, file or test of that name is among those that were asked for.
func (s Selection) Names(part string) bool {
	part = strings.Trim(strings.TrimSuffix(part, andBelow), "./")
	return slices.ContainsFunc(slices.Concat(s.targets, s.filters), func(own string) bool {
		return strings.Contains(own, part)
	})
}

var (
	namesAFailure = lazyRegexp(`(?m)^(\s*--- FAIL: |\s*FAIL\s+\S|FAILED \S|test \S+ \.\.\. FAILED|\s+\w+(::\w+)+$)`)
	leadingFlag   = lazyRegexp(`^-[-\w]+`)
	selectingWord = lazyRegexp(`\w{3,}`)
)

// MissesFailuresIn reports whether a run's output names tests that failed, and nothing that was asked for.
func (s Selection) MissesFailuresIn(output string) bool {
	var words []string
	for _, target := range s.targets {
		words = append(words, selectingWord().FindAllString(path.Base(strings.TrimSuffix(target, andBelow)), -1)...)
	}
	for _, filter := range s.filters {
		words = append(words, selectingWord().FindAllString(leadingFlag().ReplaceAllString(filter, ""), -1)...)
	}
	return len(words) > 0 && namesAFailure().MatchString(output) &&
		!slices.ContainsFunc(words, func(word string) bool { return strings.Contains(output, word) })
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}
