package redact

import (
	"path"
	"slices"
	"strings"
)

// A tool is a family of programs that take a secret in an argument whose name does not say so. Its lists are
// separated by spaces.
type tool struct {
	programs string
	// verb is the subcommand that the options belong to, if they mean something else to the others.
	verb string
	// options may also be plain words, which the secret follows. If there are none, any argument may hold it.
	options string
	// secretIn returns where in a value the secret begins, or -1 if it holds none. If it is nil, all of it is secret.
	secretIn func(value string) int
	// last says that the option takes no value, and makes the last argument the secret.
	last bool
	// attached says that the option takes no value from the next argument.
	attached bool
	// wholeWords says that its options are never run together, with one another or with a value.
	wholeWords bool
	// until are the programs that it starts, whose options are their own.
	until string
	// anyPath says that the secret is hard to mistake, so the program counts even where it may be a folder.
	anyPath bool
}

var tools = []tool{
	{programs: "curl", options: "-u --user -U --proxy-user -E --cert", secretIn: after(":")},
	{programs: "curl", options: "-b", secretIn: after("=")},
	{programs: "curl", options: "-u --user", secretIn: keyAsUser, anyPath: true},
	{programs: "curl", options: "-H", secretIn: bareAuthorization, anyPath: true},
	{programs: "htpasswd", options: "-b", last: true, anyPath: true},
	{programs: "http https xh", options: "-a --auth", secretIn: after(":")},
	{programs: "lftp", options: "-u", secretIn: after(",")},
	{programs: "smbclient rpcclient", options: "-U --user", secretIn: after("%")},
	{programs: "sshpass", options: "-p", until: "ssh scp sftp rsync ssh-copy-id"},
	{programs: "ssh-keygen", options: "-N -P"},

	{programs: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh", options: "-p", attached: true},
	{programs: "mariadb mariadb-dump mariadb-admin", options: "-p", attached: true},
	{programs: "mysqladmin", options: "password"},
	{programs: "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", options: "-p"},
	{programs: "redis-cli valkey-cli", options: "-a auth AUTH"},
	{programs: "redis-server valkey-server", options: "--requirepass --masterauth"},
	{programs: "sqlcmd bcp mosquitto_pub mosquitto_sub", options: "-P"}, //nolint:misspell // that is its name
	{programs: "sqlplus", secretIn: oracleLogin, anyPath: true},
	{programs: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", options: "-w"},

	{programs: "docker podman nerdctl buildah skopeo helm oras az oc cf", verb: "login", options: "-p"},
	{programs: "skopeo podman buildah", options: "--creds --src-creds --dest-creds", secretIn: after(":")},
	{programs: "gh", verb: "secret", options: "-b --body"},
	{programs: "kubectl oc", verb: "secret", options: "--from-literal", secretIn: after("=")},
	{programs: "aws", options: "--secret-string --secret-binary"},
	{programs: "aws", verb: "put-parameter", options: "--value"},
	{programs: "vault cargo", options: "login"},
	{programs: "twine", options: "-p"},
	{programs: "dotnet", verb: "nuget", options: "-k"},
	{programs: "security", options: "-p -w"},

	{programs: "openssl", options: "-k -K -hmac", wholeWords: true},
	{programs: "openssl", options: "-passin -passout", secretIn: after("pass:")},
	{programs: "zip unzip", options: "-P"},
	{programs: "7z 7za 7zz rar unrar", options: "-p", attached: true},
}

// after is for a value in which separator parts a name from the secret.
func after(separator string) func(string) int {
	return func(value string) int {
		if name, _, found := strings.Cut(value, separator); found {
			return len(name) + len(separator)
		}
		return -1
	}
}

// These are for values of one form, whose secret is the pattern's group.
var (
	// With no password, the user's name is a key.
	keyAsUser         = groupOf(`^([^:]*:)$`)
	bareAuthorization = groupOf(`^(?i:authorization):([^ ]*)$`)
	oracleLogin       = groupOf(`^\w+/(.)`)
)

func groupOf(pattern string) func(string) int {
	compiled := lazily(pattern)
	return func(value string) int {
		if match := compiled().FindStringSubmatchIndex(value); match != nil {
			return match[2]
		}
		return -1
	}
}

var toolsByName = func() map[string][]*tool {
	byName := map[string][]*tool{}
	for i := range tools {
		for program := range strings.FieldsSeq(tools[i].programs) {
			byName[program] = append(byName[program], &tools[i])
		}
	}
	return byName
}()

// inToolArguments looks for a tool anywhere in argv: it may be behind sudo, env, ssh, docker exec or an interpreter.
func inToolArguments(argv []string) (found []tail) {
	var seen []*tool
	for i, arg := range argv {
		program := path.Base(arg)
		// Further on than an interpreter's script, ./internal/security is more likely a folder.
		mayRun := i <= 1 || arg == program || path.IsAbs(arg) || strings.HasSuffix(arg, "bin/"+program)
		for _, t := range toolsByName[program] {
			if (mayRun || t.anyPath) && !slices.Contains(seen, t) {
				seen = append(seen, t)
				found = append(found, t.secretsAfter(argv, i)...)
			}
		}
	}
	return found
}

// secretsAfter looks at the arguments that follow the tool's own name, which is argv[at].
func (t *tool) secretsAfter(argv []string, at int) (found []tail) {
	if t.verb != "" {
		verb := slices.Index(argv[at:], t.verb)
		if verb < 0 {
			return nil
		}
		at += verb
	}
	options, until := strings.Fields(t.options), strings.Fields(t.until)
	for i := at + 1; i < len(argv); i++ {
		switch from := t.valueIn(argv[i], argv[i-1], options); {
		case t.last:
			if cluster().MatchString(argv[i]) && strings.Contains(argv[i], t.options[1:]) {
				return []tail{{word: len(argv) - 1}}
			}
		case from < 0:
			if slices.Contains(until, path.Base(argv[i])) {
				return found
			}
		case t.secretIn == nil:
			found = append(found, tail{word: i, from: from})
		default:
			if secret := t.secretIn(argv[i][from:]); secret >= 0 {
				found = append(found, tail{word: i, from: from + secret})
			}
		}
	}
	return found
}

// valueIn returns where in arg the value of one of the options begins, or -1.
func (t *tool) valueIn(arg, before string, options []string) int {
	if len(options) == 0 {
		return 0
	}
	for _, option := range options {
		isShort := len(option) == 2 && !t.wholeWords
		follows := before == option || isShort && strings.HasSuffix(before, option[1:]) && cluster().MatchString(before)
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

// cluster matches several short options in one, such as -fsSu.
var cluster = lazily(`^-[A-Za-z]+$`)
