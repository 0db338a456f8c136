package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/escape"
)

func chromium(tb testing.TB) context.Context {
	tb.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		require.NotEqual(tb, "true", os.Getenv("CI"), "install chromium")
		tb.Skip("the HTML report was NOT TESTED in a browser; install one: sudo apt install chromium")
	}
	// Not tb.TempDir, whose removal fails the test if a helper process is slow to end.
	home, err := os.MkdirTemp("", "roguard-chromium") //nolint:usetesting
	require.NoError(tb, err)
	tb.Cleanup(func() { os.RemoveAll(home) })
	ctx, cancel := context.WithTimeout(tb.Context(), 4*time.Minute)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.Env("HOME="+home), chromedp.UserDataDir(home), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	tb.Cleanup(cancel)
	require.NoError(tb, chromedp.Do(ctx))
	return ctx
}

type tab struct {
	tb  testing.TB
	ctx context.Context

	mu sync.Mutex
	// incidents are the page's errors and its requests for anything but itself.
	incidents []string
}

// newTab fails the test on an incident that it has not taken.
func newTab(tb testing.TB, browser context.Context) *tab { //nolint:revive // the test comes first
	tb.Helper()
	ctx, cancel := chromedp.NewContext(browser)
	tb.Cleanup(cancel)
	p := &tab{tb: tb, ctx: ctx}
	p.do()
	require.NoError(tb, chromedp.Listen(ctx, func(event any) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if event.Type != network.ResourceTypeDocument || !strings.HasSuffix(event.Request.URL, "/report.html") {
				p.incidents = append(p.incidents, "request for "+event.Request.URL)
			}
		case *cdplog.EventEntryAdded:
			p.incidents = append(p.incidents, event.Entry.Text)
		case *runtime.EventExceptionThrown:
			p.incidents = append(p.incidents, event.ExceptionDetails.Exception.Description)
		}
	}))
	tb.Cleanup(func() { assert.Empty(tb, p.takeIncidents()) })
	return p
}

func (p *tab) takeIncidents() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := strings.Join(p.incidents, "\n")
	p.incidents = nil
	return all
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	require.NoError(p.tb, chromedp.Do(p.ctx, steps...))
}

func (p *tab) open(page string) {
	p.tb.Helper()
	file := filepath.Join(p.tb.TempDir(), "report.html")
	require.NoError(p.tb, os.WriteFile(file, []byte(page), 0o600))
	p.do(chromedp.Navigate("file://" + file))
}

func (p *tab) eval(expression string) string {
	p.tb.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(p.tb, err)
	return value
}

func (p *tab) text(selector string) string {
	return p.eval("document.querySelector(`" + selector + "`).innerText")
}

func (p *tab) count(selector string) string {
	return p.eval("document.querySelectorAll(`" + selector + "`).length")
}

func (p *tab) click(selector string) { p.do(chromedp.Click(chromedp.CSS(selector))) }

func TestInABrowser(t *testing.T) {
	browser := chromium(t)
	for name, test := range map[string]func(*testing.T, *tab){
		"text stays text": textStaysText, "the policy stops markup": policyStopsMarkup,
		"filters on a long run": filtersOnALongRun,
		"light and dark":        lightAndDark, "on a phone": onAPhone, "without scripts": withoutScripts,
	} {
		t.Run(name, func(t *testing.T) { test(t, newTab(t, browser)) })
	}
}

func textStaysText(t *testing.T, p *tab) {
	p.open(render(t, "html", findingsWith("word")))
	elements := p.count("*")
	for _, text := range hostileTexts {
		p.open(render(t, "html", findingsWith(text)))
		assert.Equal(t, elements, p.count("*"), "%q", text)
		assert.Equal(t, escape.Inert(text), p.text(".call code"))
		assert.Equal(t, escape.Inert(text), p.text(".event code"))
	}
}

func policyStopsMarkup(t *testing.T, p *tab) {
	page := strings.Replace(render(t, "html", busyRun(1)), "<main>",
		`<main><img src="planted.png"><script>window.planted = true</script>`, 1)
	p.open(strings.Replace(page, "Content-Security-Policy", "none", 1))
	require.Equal(t, "true", p.eval("window.planted"))
	require.Regexp(t, "request for .*planted.png", p.takeIncidents())

	p.open(page)
	assert.Equal(t, "undefined", p.eval("window.planted"))
	assert.Regexp(t, "planted.png.*Content Security Policy", p.takeIncidents())
}

func filtersOnALongRun(t *testing.T, p *tab) {
	p.open(render(t, "html", busyRun(1000)))
	assert.Equal(t, "10,000 of 100,000 events match", p.text("#shown"))
	assert.Equal(t, "50 300", p.count(".episode")+" "+p.count(".event"))
	p.click("#episodes > .more button")
	assert.Equal(t, "100", p.count(".episode"))

	p.click("[value=write]")
	assert.Equal(t, "1,000 of 100,000 events match", p.text("#shown"))
	assert.Contains(t, p.text(".event"), "the guard stopped it: no allow rule")
	p.click("[value=read]")
	assert.Equal(t, "91,000 of 100,000 events match", p.text("#shown"))

	p.do(chromedp.SendKeys(chromedp.CSS("#search"), "PART987/file5"))
	assert.Equal(t, "10 of 100,000 events match", p.text("#shown"))
	assert.Equal(t, "1 6", p.count(".episode")+" "+p.count(".event"))
	assert.Contains(t, p.text(".call"), "Bash call call_987 (row 988)")
	p.click(".seen button")
	assert.Equal(t, "10", p.count(".event"))

	p.do(chromedp.SendKeys(chromedp.CSS("#search"), "\b\b\b\b\b\b.all"))
	p.click("[value=read]")
	p.click("[value=refused]")
	assert.Equal(t, "1 0", p.count(".episode")+" "+p.count(".event"))
	p.click("[value=call]")
	assert.Equal(t, "0", p.count(".episode"))
}

// worstContrast is WCAG's ratio, over every element that has text.
const worstContrast = `(() => {
	const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
	const paint = (colour) => { pixel.fillStyle = colour; pixel.fillRect(0, 0, 1, 1); };
	const paintBehind = (node) => { if (node) { paintBehind(node.parentElement); paint(getComputedStyle(node).backgroundColor); } };
	const linear = (c) => c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4;
	const light = () => [0.2126, 0.7152, 0.0722].reduce((sum, share, i) => sum + share * linear(pixel.getImageData(0, 0, 1, 1).data[i]), 0.05);
	return Math.min(...[...document.querySelectorAll("body *")].filter((node) => node.firstChild?.data?.trim()).map((node) => {
		paintBehind(node);
		const behind = light();
		paint(getComputedStyle(node).color);
		return Math.max(behind / light(), light() / behind);
	}));
})()`

func lightAndDark(t *testing.T, p *tab) {
	p.open(render(t, "html", findingsWith("word")))
	for scheme, background := range map[string]string{"light": "rgb(247, 247, 245)", "dark": "rgb(20, 22, 26)"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(t, err)
		assert.Equal(t, background, p.eval("getComputedStyle(document.body).backgroundColor"))
		assert.Equal(t, "true", p.eval(worstContrast+" >= 4.5"), "%s: %s", scheme, p.eval(worstContrast))
	}
}

func onAPhone(t *testing.T, p *tab) {
	p.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	p.open(render(t, "html", findingsWith(strings.Repeat("unbroken", 30))))
	assert.Equal(t, "360", p.eval("document.documentElement.scrollWidth"))
	assert.Empty(t, p.eval(`[...document.querySelectorAll(".card")].filter((card) => card.scrollWidth > card.clientWidth).map((card) => card.outerHTML)`))
}

func withoutScripts(t *testing.T, p *tab) {
	_, err := chromedp.Call(p.ctx, emulation.SetScriptExecutionDisabled,
		emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	p.open(render(t, "html", findingsWith("word")))
	assert.Equal(t, "0", p.count(".episode"))
	assert.Regexp(t, `(?s)INCOMPLETE.*the guard stopped word's write of word.*Controls and claims.*Changes: 1.*needs JavaScript.*\+word`, p.text("body"))
}

func BenchmarkBrowser(b *testing.B) {
	p, page := newTab(b, chromium(b)), render(b, "html", busyRun(1000))
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			p.open(page)
		}
	})
	b.Run("filter", func(b *testing.B) {
		for b.Loop() {
			p.click("[value=read]")
			p.text("#shown")
		}
	})
}
