package paths

func asOnDisk(path string) string { return path }
