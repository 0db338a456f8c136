package paths

import "os"

// TempDir returns the temporary folder of a run's command. That is os.TempDir, unless
// that is the home folder, all of which would then be writable and unguarded.
func TempDir() string {
	temp, _ := Resolve(os.TempDir()) // What cannot be resolved is not home.
	if home, err := Resolve(os.Getenv("HOME")); err == nil && os.Getenv("HOME") != "" && home == temp {
		return "/tmp"
	}
	return os.TempDir()
}

// Temporary returns the folders that every run may write.
func Temporary() []string { return []string{"/tmp", "/dev/shm", TempDir()} }
