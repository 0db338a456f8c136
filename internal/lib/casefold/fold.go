// Package casefold is for filesystems that take several spellings for one name, as
// APFS, FAT, NTFS and ext4's casefold do.
package casefold

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Path gives one result for all that any such filesystem takes for the same path.
func Path(path string) string {
	if isFolded(path) {
		return path
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		names[i] = foldName(name)
	}
	return strings.Join(names, "/")
}

func isFolded(path string) bool {
	return !strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf || 'A' <= r && r <= 'Z' }) &&
		!strings.HasSuffix(path, ".") && !strings.Contains(path, "./")
}

func foldName(name string) string {
	// FAT and NTFS compare capitals, which makes a dotless i an i. HFS+ skips invisible characters.
	folded := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return unicode.ToUpper(r)
	}, cases.Fold().String(norm.NFD.String(name)))
	folded = norm.NFC.String(cases.Fold().String(folded))
	// FAT drops final dots. It has no name with a wildcard in it, so a pattern can keep its own.
	if !strings.ContainsAny(folded, "*?") {
		folded = strings.TrimRight(folded, ".")
	}
	if folded == "" {
		return name
	}
	return folded
}
