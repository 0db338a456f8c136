package wording

import "strings"

var (
	pathLetters = lazily(`^[\pL\pN_@~*./\[\]()+$-]*[\pL*][\pL\pN_@~*./\[\]()+$-]*$`)
	lineNumber  = lazily(`(?::L?\d+(?:[-–:,]\d+)*|#L\d+(?:-L?\d+)?)$`)
	// Without a slash only a known ending tells a file from an identifier such as os.path.
	fileName = lazily(`(?:^|/)(?:\.[a-z][\w.-]*(?:rc|ignore|config|attributes|modules|keep|version)|\.env[\w.]*|\.git(?:hub)?|` +
		`(?:Make|Docker|Container|Gem|Rake|Proc|Jenkins|Vagrant|[Jj]ust|Pip|Brew|Caddy|Pod)file(?:\.\w+)?|LICENSE|CODEOWNERS|go\.(?:mod|sum|work))$|` +
		`[^/.]\.(?:py[ix]?|ipynb|go|rs|[cm]?[jt]sx?|vue|svelte|astro|java|kts?|scala|swift|mm?|[ch](?:pp|xx)?|cc|cs|csproj|fs|rb|erb|php|pl|lua|dart|exs?|erl|hs|` +
		`ml|clj|R|jl|zig|nix|sh|bash|zsh|ps1|bat|sql|prisma|proto|graphql|tf|tfvars|hcl|html?|s?css|sass|less|mdx?|rst|adoc|tex|txt|json[cl5]?|ya?ml|toml|ini|cfg|` +
		`conf|env|properties|gradle|cmake|mk|xml|plist|csv|tsv|lock|log|bak|orig|tmp|snap|patch|svg|png|jpe?g|ico|pdf|pem|db|sqlite3?|tmpl|j2|service|example)$`)
	notAFile = lazily(`^(?:(?i:node|next|nuxt|vue|react|express|nest|three|d3|chart|ember|angular|alpine|moment|day|backbone|solid|p5)\.js|` +
		`(?:console|process|this|self|res|req|resp|response|request|Math|math|np|logger|os|import\.meta)\.\w+|www\..*|[\w.-]+\.(?:com|org|net|io|dev|in)/.*|@.*)$`)
	// Branches, routes, imports and "and/or" have slashes too.
	slashedPath = lazily(`./$|\*|^(?:\.\.?|~)/|^\.\w+/|/[^/]*\pL\.\pL\w{0,9}$|` +
		`^(?:src|lib|apps?|pkg|cmd|internal|tests?|spec|docs?|config|scripts|packages|services|vendor|public|assets|components|migrations|examples|bin|dist)/`)
	bareName    = lazily(`^[\pL\pN_.-]+(?:/[\pL\pN_.-]+)*$`)
	identifier  = lazily(`\w[_./:]\w|\p{Ll}\p{Lu}|^--?\w`)
	testCommand = lazily(`^(?:\w+=\S* )*(?:(?:npx|bunx|uv run|poetry run|bundle exec|pnpm exec|pnpm|yarn|python[\d.]* -m) )?(?:\S*/)?` +
		`(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|tox|ctest|bats|node --test|cargo nextest|` +
		`(?:go|cargo|npm|pnpm|yarn|bun|deno|make|just|mvnw?|gradlew?|dotnet|mix|swift|rake|rails|flutter|bazel|playwright|php artisan|python[\d.]* manage\.py)` +
		`(?: run| -\S+(?: \S+)?)* test(?:s|[:-]\S+)?|run[_-]?tests\.sh|test\.sh)(?: |$)`)
	testName = lazily(`^(?:test_|Test\p{Lu})\S*$|^\S*(?:(?:^|/)test_|_test\.|\.test\.|[._]spec\.)\S*$`)
	program  = lazily(`^(?:\w+=\S* )*(?:\.{1,2}/\S+|python[\d.]*|go|cargo|npm|npx|pnpm|yarn|bun|deno|node|make|just|mvn|gradle|dotnet|mix|swift|rake|bundle|uv|poetry|` +
		`ruff|mypy|pyright|flake8|black|pylint|tsc|eslint|prettier|golangci-lint|gofmt|shellcheck|bash|sh|git|docker|terraform|cmake|bazel|php|ruby|roguard)(?: |$)`)
)

func isPath(text string) bool {
	return pathLetters().MatchString(text) && !notAFile().MatchString(text) && !strings.HasSuffix(text, "...") &&
		(fileName().MatchString(text) || strings.Contains(text, "/") && slashedPath().MatchString(text))
}

// named classifies text by its form, as otherwise if that says nothing.
func named(text string, otherwise class) word {
	if name := lineNumber().ReplaceAllString(text, ""); strings.ContainsAny(name, "./fLC") && isPath(name) {
		return word{class: path, text: name}
	}
	switch {
	case otherwise == code && testCommand().MatchString(text):
		otherwise = runner
	case otherwise == other && identifier().MatchString(text) && text != "e.g":
		otherwise = code
	}
	return word{class: otherwise, text: text}
}
