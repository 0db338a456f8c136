package integration

import "testing"

func TestToolsDevServersSeeSavesFromOutside(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t)
	workday{project: "watchers", authoring: "npm install --no-audit --no-fund"}.publish(w)
	for _, server := range []string{"vite.js", "parcel.js"} {
		w.sh("git reset -q --hard; git clean -qfd")
		p := w.start(w.command("roguard", guarded(usualRules, "node", server)...))
		t.Cleanup(p.terminate)
		p.stdout.await(t, "started\n")
		p.repeatUntil("serves export default 'saved'", func() { w.write("src/value.js", "export default 'saved'") })
		// chokidar drops a change that comes soon after another to the same file.
		p.repeatUntil("serves export default 'replaced'", func() { w.sh("sed -i s/saved/replaced/ src/value.js") })
		for _, c := range []struct{ edit, shows string }{
			{"touch src/new.js", "create src/new.js\n"},
			{"mkdir src/parts", "create src/parts\n"},
			{"rm src/old.js", "delete src/old.js\n"},
		} {
			w.sh(c.edit)
			p.stdout.await(t, c.shows)
		}
		p.repeatUntil(" src/parts/a.js\n", func() { w.write("src/parts/a.js", "export default 'a'") })
		p.terminate()
	}
}
