package redact

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/shell"
)

const (
	commitID = "9fceb02d0ae598e95dc970b74767f19372d61af8"
	digest   = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
	random   = "q7ZxK2mVb9RtLw4NcY8pHd3JfG6s"
)

// Each has its made-up secret between « and ».
var withSecrets = []string{
	"curl -u a:«pw» host", "curl -fsSu a:«pw» host", "curl -ua:«pw» host", "curl --user='a:«two words»' host",
	"curl host \\\n  -u a:«pw»", "curl -b 'id=«1; s=2»' host",
	"http -a a:«pw» host", "smbclient -U a%«pw» //host/share",
	"mysql -u root -p«pw» db", "/usr/bin/mysqldump -p'«a;b c»' db", `mysql -p"«a\"b»" db`, "7z x -p«pw» a.7z",
	"sh tools/mysql -p«pw»", "sudo -u app env A=1 mysql -p«pw»",
	"docker exec db mysql -p«pw»", "redis-cli -h mysql -a «pw» ping",
	"sshpass -p «pw» ssh -p 22 host", "sshpass -p«pw» scp -p a host:", "redis-cli AUTH «pw»", "mongosh -u a -p «pw»",
	"docker login -u a -p «pw» registry", "helm registry login -p «pw» host", "zip -rP «pw» a.zip a",
	"echo «pw» | docker login --password-stdin",
	"printf '%s' '«pw»' |\n sudo -S true", "gh auth login --with-token <<< «pw»",
	"gh secret set NAME -b «pw»", "kubectl create secret generic s --from-literal=a=«pw»",
	"SSHPASS=«pw» sshpass -e ssh -p 22 h",
	"openssl enc -K «00ff» -in a", "openssl rsa -check -in a -passin pass:«pw»",
	"keytool -storepass «pw»", "x --db-pass=«pw»",
	"npm config set //host/:_authToken «pw»", "aws configure set aws_secret_access_key «pw»",
	`psql -c "alter user a with password '«pw»'"`,

	"curl -H 'Cookie: «id=1; s=2»' host", `curl -H 'cookie: «a="b"»' host`, "curl -HCookie:«a=b» host",
	"wget --header='Authorization: «abc»' host",
	`curl -H "Authorization: Basic «YTpi»" host`, "curl -H 'X-Auth: «abc»' host",
	"git -c 'http.extraHeader=X-Session: «abc»' fetch",

	"x --key «00ff00ff»", "x --key «" + commitID + "»",
	"x --key=«a1b2c3d4e5f6»", "curl 'https://host/?key=«a1b2c3d4e5f6»&q=1'",
	"x «" + random + "»", "X=«" + random + "» x", "x «" + digest + "»",
	"x «" + digest[:32] + "»", "x --id=«" + digest + "»",
	"x «wJalrXUtnFEMI/K7MDENG/bPxRfiCYzq8Lm2Vx7T»", "curl https://host/services/T0/B0/«" + random + "»",

	"PASS=«pw» x", "DBPASS=«pw» x", "x db_pass=«pw»",
	"GITHUB_PAT=«pw» x", "DB_PASSWORD_PROD=«pw» x", "API_KEY_2=«pw» x",
	"curl -d 'user=a&pass=«pw»&b=1' host", "x 'Server=a;Uid=b;Pwd=«pw»;'",
	"x 'u:«pw»@tcp(db:3306)/a'", "sqlplus scott/«pw@orcl»",
	"x postgres://u:«ab@pw»@db/a", "x postgres://u:«ab/pw»@db/a",
	"curl -u «key:» host", "curl -H Authorization:«pw» host",
	"echo «pw» | gh secret set A", "echo «pw» | npx wrangler secret put A",
	"echo «pw» | vercel env add A", "cargo login «pw»",
	"aws secretsmanager create-secret --secret-string «pw»",
	"aws ssm put-parameter --value «pw»", "htpasswd -cb file a «pw»",
	"curl -su «key:» host", "env A=1 ./tools/sqlplus scott/«pw»", "htpasswd -bc file a «pw»",
	"mysqlsh -p«pw»", "keytool -deststorepass «pw»",

	"cd a && mysql -p«pw»; mkdir -p b", "x=$(mysql -p«pw»)", "# don't ask\nmysql -p'«a b»'",
	`python3 -c "run(['mysql', '-p«pw»'])"`, `ssh -p 22 host "sh -c 'redis-cli -a «pw»'"`,
}

var ordinaryCommands = []string{
	"mkdir -p a/b", "ssh -p 22 host", "sshpass -f file ssh -p 22 host", "cp -a a b", "git log -p -u", "mysql -p db",
	"mysql -P 3306", "mysql -p$(cat file)", "docker run -p 80:80 -u 1000:1000 --name mysql image", "curl -u name host",
	"docker login --password-stdin < file", "echo a | sudo tee b",
	"echo a || sudo -S true", "sort --key 2,3", "unzip -p a.zip",
	"x --key certs/server1234567.pem", "x --key my-long-setting-name", "openssl req -key a.pem -keyout b.pem -check c",
	"git show " + commitID, "./deploy " + commitID, "git show " + digest,
	"go get host/a@v0.0.0-20240102030405-9fceb02d0ae5",
	"docker pull image@sha256:" + digest, "curl https://host/a/commit/" + commitID, "git switch fix-" + commitID,
	"claude --resume 0198c5f2-7b1e-7c3a-9d4f-2a6b8c0d1e3f", "claude --session-id=0198c5f2-7b1e-7c3a-9d4f-2a6b8c0d1e3f",
	"cat /tmp/" + random, "cat ~/" + random, "cat build/" + random, "cat " + random + ".json", "ls objects/" + digest,
	"go test -run TestHTTP2ServerHandlesV1Base64Input", "cargo build --target x86_64-unknown-linux-gnu",
	"grep -rn AWS_DEFAULT_REGION_OVERRIDE_V2 .", "Bash(mysql -p:*)", "Bash(redis-cli -a *)",
	"Bash(passwd:*)", "vault login -method=oidc", "go test ./internal/security -p 1",
	"cargo test auth::password::hash", "pytest a.py::TestToken::test_refresh",
	"npm run test:token:unit", `grep -rn "token:" src/`,
	"TOKEN_FILE=a BYPASS=1 MY_PATH=b x", "cd a;PWD=b x",
	"curl http://host:80/a@b", "htpasswd -c file a", "sqlplus @dir/a.sql",
	"curl -b jar.txt host", "echo " + strings.Repeat("+", 30),
}

func clearAndRedacted(example string) (inClear, redacted string) {
	before, rest, _ := strings.Cut(example, "«")
	hidden, after, _ := strings.Cut(rest, "»")
	return before + hidden + after, before + Mark + after
}

func TestSecretsOfCommandsAreRedacted(t *testing.T) {
	for _, example := range withSecrets {
		script, want := clearAndRedacted(example)
		assert.Equal(t, want, Text(script))
		assert.Equal(t, want, Text(want), "a second redaction changes nothing")
		assert.Equal(t, []string{"sh", "-c", want}, Args([]string{"sh", "-c", script}))
	}
}

func TestOrdinaryCommandsStayReadable(t *testing.T) {
	for _, script := range ordinaryCommands {
		assert.Equal(t, script, Text(script))
		for _, argv := range shell.Programs(script) {
			assert.Equal(t, argv, Args(argv))
		}
	}
}

func TestArgumentsAreRedactedAsInAScript(t *testing.T) {
	for _, example := range withSecrets {
		script, redacted := clearAndRedacted(example)
		if strings.ContainsAny(script, "|<") {
			continue // only the script tells what these arguments are for
		}
		want := shell.Commands(redacted)
		require.NotEmpty(t, want, redacted)
		for i, command := range shell.Commands(script) {
			assert.Equal(t, want[i].Argv, Args(command.Argv))
		}
	}
}

// The clients hand a command to their shell in quotes, and the log has it so.
func TestQuotingMakesNoDifference(t *testing.T) {
	quotings := []func(string) string{
		func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'" },
		func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" },
		func(s string) string {
			return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(s) + `"`
		},
	}
	for _, example := range withSecrets {
		script, want := clearAndRedacted(example)
		for _, quote := range quotings {
			got, err := exec.CommandContext(t.Context(), "sh", "-c", Text("printf %s "+quote(script))).Output()
			require.NoError(t, err, script)
			assert.Equal(t, want, string(got))
		}
	}
}

func TestRandomValuesAreRedacted(t *testing.T) {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	source := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{
		lower + upper + digits, lower + upper + digits + "+/",
		lower + upper + digits + "-_", lower + digits, upper + digits,
	} {
		missed := 0
		for range 1000 {
			token := make([]byte, 32)
			for i := range token {
				token[i] = alphabet[source.IntN(len(alphabet))]
			}
			if Text(string(token)) != Mark {
				missed++
			}
		}
		assert.LessOrEqual(t, missed, 25, "of 1000 from %s", alphabet)
	}
}

func FuzzRedactOnlyTakesAway(f *testing.F) {
	for _, example := range withSecrets {
		script, _ := clearAndRedacted(example)
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rest := strings.ReplaceAll(text, "*", "")
		for _, part := range strings.FieldsFunc(Text(text), func(r rune) bool { return r == '*' }) {
			for _, b := range []byte(part) {
				at := strings.IndexByte(rest, b)
				require.GreaterOrEqual(t, at, 0)
				rest = rest[at+1:]
			}
		}
	})
}

func BenchmarkRedactArgs(b *testing.B) {
	argv := strings.Fields("/usr/lib/go/pkg/tool/linux_amd64/compile -o /tmp/go-build1/b001/_pkg_.a -p main -complete ./main.go")
	for b.Loop() {
		Args(argv)
	}
}
