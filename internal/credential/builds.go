package credential

import "slices"

// forBuilds are relative to the home folder.
var forBuilds = []string{
	".npmrc", ".yarnrc.yml", ".netrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
	".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties",
}

// IsForBuilds reports whether a path, relative to the home folder, may hold a token, and stays readable since
// builds need it.
func IsForBuilds(name string) bool { return slices.Contains(forBuilds, name) }
