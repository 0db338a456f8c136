package casefold

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/unicode/norm"
)

// At reports whether the folder at dir, an absolute path, folds names. It writes
// nothing there, and where it cannot tell it says yes.
func At(dir string) bool {
	if isDeclared(dir) {
		return true
	}
	for {
		if folds, isKnown := tryNames(dir); isKnown {
			return folds
		}
		parent := filepath.Dir(dir)
		var here, above unix.Stat_t
		if parent == dir || unix.Stat(dir, &here) != nil || unix.Stat(parent, &above) != nil || here.Dev != above.Dev {
			return true
		}
		dir = parent
	}
}

func isDeclared(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return foldsEverywhere
	}
	defer folder.Close()
	folds, _ := declaration(folder)
	return folds
}

// tryNames looks in dir for other spellings of its names.
func tryNames(dir string) (folds, isKnown bool) {
	folder, err := os.Open(dir)
	if err != nil {
		return false, false
	}
	defer folder.Close()
	return tryNamesIn(folder)
}

// In reports whether an open folder folds names, given that the one it is in does not. It moves the folder's offset.
func In(folder *os.File, isMountPoint bool) bool {
	if folds, isKnown := declaration(folder); isKnown {
		return folds
	}
	folds, isKnown := tryNamesIn(folder)
	return folds || !isKnown && isMountPoint
}

func tryNamesIn(folder *os.File) (folds, isKnown bool) {
	names, _ := folder.Readdirnames(-1) // a part will do
	for _, respell := range []func(string) string{otherCase, norm.NFD.String, norm.NFC.String} {
		at := slices.IndexFunc(names, func(name string) bool { return respell(name) != name })
		if at < 0 {
			continue
		}
		other := respell(names[at])
		var stat unix.Stat_t
		err := unix.Fstatat(int(folder.Fd()), other, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil && !slices.Contains(names, other) {
			return true, true
		}
		isKnown = isKnown || otherCase(names[at]) == other
	}
	return false, isKnown
}

// otherCase keeps to ASCII, which is all that some filesystems fold.
func otherCase(name string) string {
	at := strings.IndexFunc(name, func(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' })
	if at < 0 {
		return name
	}
	return name[:at] + string(name[at]^('a'-'A')) + name[at+1:]
}
