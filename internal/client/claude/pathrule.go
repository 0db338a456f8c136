package claude

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A pathRule is the pattern in Edit(...) or Read(...), in the client's meaning: like
// .gitignore, but blind to case. It holds lower-case paths without their leading slash.
type pathRule struct {
	pattern glob.Pattern
	// A relative pattern starts anew in each added folder, for the paths that are not in dir.
	added  []glob.Pattern
	dir    string
	except []*pathRule
	// inDir is the pattern in its own case and relative to dir, or "".
	inDir string
}

// Patterns implements client.Spelled.
func (r *pathRule) Patterns() []string {
	if r.inDir == "" {
		return nil
	}
	patterns := []string{r.inDir}
	for _, exception := range r.except {
		if exception.inDir != "" {
			patterns = append(patterns, "!"+exception.inDir)
		}
	}
	return patterns
}

func relativeTo(dir, pattern string) string {
	if rest, inside := paths.Relative(pattern, glob.Escape(dir)); inside && glob.IsBare(rest) {
		return "./" + rest
	} else if inside {
		return rest
	}
	above, name, found := strings.Cut(pattern, "/**/")
	if found && glob.IsBare(name) && paths.Within(glob.Escape(dir), cmp.Or(above, "/")) {
		return "**/" + name
	}
	return ""
}

// anchor returns the folder that a rule's pattern starts from, and the rest of it.
func anchor(text string, layer client.Layer, layers client.Layers) (root, rest string, isRelative bool) {
	switch {
	case strings.HasPrefix(text, "//"):
		return "/", text, false
	case strings.HasPrefix(text, "~/"):
		return layers.Home, text[1:], false
	case strings.HasPrefix(text, "/"):
		return layer.Root, text, false
	}
	// Unlike in .gitignore, neither of these anchors a name.
	return layers.Dir, strings.TrimSuffix(strings.TrimPrefix(text, "./"), "/**"), true
}

var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

func (b *builder) compilePath(text string, layer client.Layer) (*pathRule, bool) {
	root, text, isRelative := anchor(text, layer, b.layers)
	if root == "" || slices.Contains(strings.Split(text, "/"), "..") {
		return nil, false
	}
	roots := []string{root}
	if isRelative {
		roots = append(roots, b.addedFolders()...)
		if !strings.Contains(strings.TrimSuffix(text, "/"), "/") {
			text = "**/" + text
		}
	}
	var patterns []glob.Pattern
	for _, root := range roots {
		pattern, err := glob.Compile(fold(path.Join(glob.Escape(root), literalBraces.Replace(text))))
		if err != nil {
			return nil, false
		}
		patterns = append(patterns, pattern)
	}
	inDir := relativeTo(b.layers.Dir, path.Join(glob.Escape(root), literalBraces.Replace(text)))
	return &pathRule{pattern: patterns[0], added: patterns[1:], dir: b.layers.Dir, inDir: inDir}, true
}

// addedFolders are the client's working folders, other than the one that it started in.
func (b *builder) addedFolders() (folders []string) {
	names := b.options.AddedFolders
	for _, s := range b.loaded {
		names = slices.Concat(names, s.Permissions.AddedFolders)
	}
	for _, name := range names {
		folders = append(folders, b.absolute(b.layers.Dir, name))
	}
	return folders
}

// absolute also knows the home folder's tilde.
func (b *builder) absolute(dir, name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		dir = b.layers.Home
		name = rest
	}
	return paths.Absolute(dir, name)
}

func fold(absolute string) string {
	return cmp.Or(strings.ToLower(strings.TrimPrefix(absolute, "/")), ".")
}

// fits reports whether a pattern that applies to name covers it, or passes the test, which may be nil.
func (r *pathRule) fits(name string, test func(glob.Pattern, string) bool) bool {
	folded := fold(name)
	fits := func(p glob.Pattern) bool { return p.Covers(folded) || test != nil && test(p, folded) }
	return fits(r.pattern) || !paths.Within(name, r.dir) && slices.ContainsFunc(r.added, fits)
}

func (r *pathRule) Covers(path string) bool {
	return r.fits(path, nil) && !slices.ContainsFunc(r.except, func(e *pathRule) bool { return e.Covers(path) })
}

func (r *pathRule) Reaches(dir string) bool { return r.fits(dir, glob.Pattern.Leads) }
func (r *pathRule) Holds(dir string) bool   { return r.fits(dir, glob.Pattern.Holds) }
