package git

import (
	"slices"
	"strconv"
	"strings"
)

// This file asks git's plumbing commands about commits, and reads their output.

type commit struct {
	id, subject string
	parents     []string
	// author holds the name and address. Copies of a commit keep it, and authorTime.
	author           string
	time, authorTime int64
}

func idsOf(commits []commit) (ids []string) {
	for _, c := range commits {
		ids = append(ids, c.id)
	}
	return ids
}

// A change is one path's line in a commit's diff.
type change struct {
	path string
	// from is the blob in the first parent, and to and mode are what took its place.
	from, to, mode string
	modeChanged    bool
}

func joinLines(items []string) string { return strings.Join(items, "\n") + "\n" }

// Missing returns those of the ids that name no object.
func (g *Database) Missing(ids []string) (map[string]bool, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	out, err := g.run(joinLines(sorted(setOf(ids))), "cat-file", "--batch-check", "--buffer")
	missing := idSet{}
	for line := range strings.Lines(out) {
		if id, found := strings.CutSuffix(line, " missing\n"); found {
			missing[id] = true
		}
	}
	return missing, err
}

// list returns the commits that the revisions select, parents first and else by date.
func (g *Database) list(revisions []string, options ...string) (commits []commit, err error) {
	// Among equal dates git takes the revision named first for the newest.
	revisions = slices.Clone(revisions)
	slices.Reverse(revisions)
	out, err := g.run(joinLines(revisions), slices.Concat(
		[]string{"rev-list", "--date-order", "--reverse", "--format=%H%x00%P%x00%ct%x00%at%x00%an <%ae>%x00%s"},
		options, []string{"--ignore-missing", "--stdin"},
	)...)
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(out, "\n") {
		if fields := strings.SplitN(line, "\x00", 6); len(fields) == 6 && IsID(fields[0]) {
			c := commit{id: fields[0], parents: strings.Fields(fields[1]), author: fields[4], subject: fields[5]}
			c.time, _ = strconv.ParseInt(fields[2], 10, 64) // a commit's dates need not be numbers
			c.authorTime, _ = strconv.ParseInt(fields[3], 10, 64)
			commits = append(commits, c)
		}
	}
	return commits, nil
}

// changes returns where each commit differs from all its parents. After an error it lacks those not read to their end.
func (g *Database) changes(ids []string) (map[string][]change, error) {
	all := map[string][]change{}
	if len(ids) == 0 {
		return all, nil
	}
	// Git echoes a line that is no id, which marks the end of the commit before it.
	const end = "end\n"
	out, err := g.run(strings.Join(ids, "\n"+end)+"\n"+end,
		"diff-tree", "--stdin", "--always", "--root", "-r", "-c", "--raw", "--no-abbrev", "--no-renames", "-z")
	var id, field string
	var changes []change
	for out != "" {
		if rest, ended := strings.CutPrefix(out, end); ended {
			all[id] = changes
			changes = nil
			out = rest
			continue
		}
		field, out, _ = strings.Cut(out, "\x00")
		// For n parents: n colons, n+1 modes, n+1 ids and a status.
		words := strings.Fields(strings.TrimLeft(field, ":"))
		if len(words) < 5 {
			id = field
			continue
		}
		n := len(words)/2 - 1
		c := change{from: words[n+1], to: words[2*n+1], mode: words[n], modeChanged: words[0] != words[n]}
		c.path, out, _ = strings.Cut(out, "\x00")
		changes = append(changes, c)
	}
	return all, err
}

// edit returns the lines that a change takes out and puts in, without their places.
func (g *Database) edit(c change) (string, error) {
	out, err := g.run("", "diff", "--text", "--no-ext-diff", "--no-textconv", "--unified=0", c.from, c.to)
	_, hunks, _ := strings.Cut(out, "\n@@")
	_, hunks, _ = strings.Cut(hunks, "\n")
	isHeader := func(line string) bool { return strings.HasPrefix(line, "@@") }
	return strings.Join(slices.DeleteFunc(strings.Split(hunks, "\n"), isHeader), "\n"), err
}

// splitNUL splits the output of a command that was given -z. An item that was cut short is left out.
func splitNUL(out string) []string {
	items := strings.Split(out, "\x00")
	return items[:len(items)-1]
}
