package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A tool is a family of programs with options whose names do not say that they take a secret.
// Its lists are separated by spaces.
type tool struct {
	programs string
	// verb is the subcommand that the options belong to, if they mean something else to the others.
	verb string
	// options may also be plain words, which the secret follows.
	options string
	// separator, if there is one, parts a user's name from the secret.
	separator string
	// attached says that the option takes no value from the next argument.
	attached bool
	// wholeWords says that its options are never run together, with one another or with a value.
	wholeWords bool
	// until are the programs that it starts, whose options are their own.
	until string
}

var tools = []tool{
	{programs: "curl", options: "-u --user -U --proxy-user -E --cert", separator: ":"},
	{programs: "curl", options: "-b", separator: "="},
	{programs: "http https xh", options: "-a --auth", separator: ":"},
	{programs: "lftp", options: "-u", separator: ","},
	{programs: "smbclient rpcclient", options: "-U --user", separator: "%"},
	{programs: "sshpass", options: "-p", until: "ssh scp sftp rsync ssh-copy-id"},
	{programs: "ssh-keygen", options: "-N -P"},

	{programs: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump mariadb-admin", options: "-p", attached: true},
	{programs: "mysqladmin", options: "password"},
	{programs: "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", options: "-p"},
	{programs: "redis-cli valkey-cli", options: "-a auth AUTH"},
	{programs: "redis-server valkey-server", options: "--requirepass --masterauth"},
	{programs: "sqlcmd bcp mosquitto_pub mosquitto_sub", options: "-P"}, //nolint:misspell // that is its name
	{programs: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", options: "-w"},

	{programs: "docker podman nerdctl buildah skopeo helm oras az oc cf", verb: "login", options: "-p"},
	{programs: "skopeo podman buildah", options: "--creds --src-creds --dest-creds", separator: ":"},
	{programs: "gh", verb: "secret", options: "-b --body"},
	{programs: "kubectl oc", verb: "secret", options: "--from-literal", separator: "="},
	{programs: "aws", options: "--secret-string --secret-binary"},
	{programs: "aws", verb: "put-parameter", options: "--value"},
	{programs: "vault cargo", options: "login"},
	{programs: "twine", options: "-p"},
	{programs: "dotnet", verb: "nuget", options: "-k"},
	{programs: "security", options: "-p -w"},

	{programs: "openssl", options: "-k -K -hmac", wholeWords: true},
	{programs: "openssl", options: "-passin -passout", separator: "pass:"},
	{programs: "zip unzip", options: "-P"},
	{programs: "7z 7za 7zz rar unrar", options: "-p", attached: true},
}

var toolsByName = func() map[string][]tool {
	byName := map[string][]tool{}
	for _, t := range tools {
		for program := range strings.FieldsSeq(t.programs) {
			byName[program] = append(byName[program], t)
		}
	}
	return byName
}()

// secretsAfter looks at the arguments that follow the tool's own name, which is argv[at].
func (t tool) secretsAfter(argv []string, at int) (found []tail) {
	if t.verb != "" {
		verb := slices.Index(argv[at:], t.verb)
		if verb < 0 {
			return nil
		}
		at += verb
	}
	options, until := strings.Fields(t.options), strings.Fields(t.until)
	for i := at + 1; i < len(argv); i++ {
		from := t.valueIn(argv[i], argv[i-1], options)
		if from < 0 {
			if slices.Contains(until, path.Base(argv[i])) {
				break
			}
			continue
		}
		if user := strings.Index(argv[i][from:], t.separator); user >= 0 {
			found = append(found, tail{word: i, from: from + user + len(t.separator)})
		}
	}
	return found
}

// valueIn returns where in arg the value of one of the options begins, or -1.
func (t tool) valueIn(arg, before string, options []string) int {
	for _, option := range options {
		isShort := len(option) == 2 && !t.wholeWords
		follows := before == option || isShort && endsCluster(before, option[1])
		isNextOption := strings.HasPrefix(arg, "--") || isOption(arg) && !isOption(option)
		switch {
		case follows && !t.attached && !isNextOption:
			return 0
		case strings.HasPrefix(arg, option+"="):
			return len(option) + 1
		case isShort && len(arg) > 2 && strings.HasPrefix(arg, option):
			return 2
		}
	}
	return -1
}

// endsCluster reports whether arg is several short options in one, such as -fsSu, and letter the last.
func endsCluster(arg string, letter byte) bool {
	return cluster.MatchString(arg) && arg[len(arg)-1] == letter
}

var cluster = regexp.MustCompile(`^-[A-Za-z]+$`)
