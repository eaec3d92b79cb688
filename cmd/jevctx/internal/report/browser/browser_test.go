// Package browser tests the pages in Chromium. It is a module of its own, to keep chromedp out of the one that users import.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/replay"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/report"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/report/reporttest"
	"github.com/jevctx/jevctx/objects/testhome"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
)

func TestMain(m *testing.M) { testhome.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A tab is a page in Chromium, used with real keys and clicks.
type tab struct {
	*testing.T
	ctx context.Context
}

// helpers are what the checks ask the page.
const helpers = `
	var one = selector => document.querySelector(selector), all = selector => [...document.querySelectorAll(selector)];
	var box = element => element.getBoundingClientRect();
	var inSight = rect => rect.height > 0 && rect.top >= box(one("search")).bottom && rect.top < innerHeight;
	var shown = () => all("article").filter(article => article.checkVisibility()).length;
	var focused = () => document.activeElement.closest("section").id + " " + inSight(box(document.activeElement));
	var match = () => {
		const mark = one("mark.current"), { left, top, height } = mark.getClientRects()[0];
		const uncovered = document.elementFromPoint(left + 1, top + height / 2) === mark;
		return [one("#count").value, mark.textContent, uncovered].join(", ");
	};
	var overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
	var unreadable = () => all("svg text").filter((text, i, texts) => box(text).height < 11 || box(text).left < 0 || box(text).right > innerWidth ||
		texts.slice(i + 1).some(other => overlap(box(text), box(other)))).map(text => text.textContent).join();
	var fits = () => document.documentElement.scrollWidth <= innerWidth;
	undefined`

// inBrowser runs a test on a page at a desktop's width and at a phone's.
func inBrowser(t *testing.T, page string, test func(tab)) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium on PATH, and no -short")
	}
	home := t.TempDir()
	file := filepath.Join(home, "page.html")
	must(t, os.WriteFile(file, []byte(page), 0o600))
	// The browser is driven through a pipe, and can reach no other machine.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "PATH="+os.Getenv("PATH")),
		chromedp.ProxyServer("127.0.0.1:9"), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(allocator)
	defer closeTab()
	for _, width := range []int64{1280, 390} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			b := tab{t, ctx}
			must(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+file)))
			b.ask(helpers)
			test(b)
		})
	}
}

// ask evaluates an expression once the page has been drawn again.
func (b tab) ask(expression string) string {
	b.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`, chromedp.EvalAwaitPromise))
	must(b.T, err)
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[any](expression))
	must(b.T, err)
	return fmt.Sprint(value)
}

func (b tab) want(expression, want string) {
	b.Helper()
	if got := b.ask(expression); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// press sends each character with its key-down event, as a keyboard does, so that the page can cancel it.
func (b tab) press(keys string) {
	b.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[len(events)-2].Text
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			must(b.T, err)
		}
	}
}

// click clicks a share of the way across an element.
func (b tab) click(selector string, across float64) {
	b.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.ask(fmt.Sprintf(`{
		const element = one(%q);
		if (!element.closest("search") || box(element).bottom > innerHeight) element.scrollIntoView({block: "center"});
		(box(element).left + %g * box(element).width) + " " + (box(element).top + box(element).height / 2)
	}`, selector, across)), &x, &y)
	must(b.T, err)
	must(b.T, chromedp.Do(b.ctx, chromedp.MouseClickXY(x, y)))
}

func TestTheSessionPageInABrowser(t *testing.T) {
	f := reporttest.NewSession(t)
	var page strings.Builder
	must(t, report.WriteSession(&page, report.Revision{Session: f.Session, Settings: f.Settings, Branch: reporttest.BranchName}))
	inBrowser(t, page.String(), func(b tab) {
		b.want(`[document.title, document.images.length, document.scripts.length, fits(), unreadable()].join()`, "jevctx: "+reporttest.BranchName+",0,1,true,")
		b.want(`one(".restore code").textContent`, "jevctx restore "+f.ID(t, 30)+` --branch 'it'\''s<b>$(x)' --store `+display.ShellWord(f.Manager.Store().Dir()))
		everything := b.ask("shown()")
		checkSearch(b, everything)
		checkSearchOfHeadings(b, f.ID(t, 40))
		checkSteps(b)
		checkChart(b, everything)
	})
}

func checkSearch(b tab, everything string) {
	b.press(`/call 40"`)
	b.want("match()", `1 of 1, call 40", true`)
	b.press(kb.Escape)
	b.want(`[shown(), one("#query").value, inSight(box(one("#r41 .restore"))) || inSight(box(one("#r42")))].join()`, everything+",,true")

	b.press("/APPLE")
	b.want("match()", "1 of 720, apple, true")
	b.press(kb.Enter)
	b.want("match()", "2 of 720, apple, true")
	b.press("n" + kb.Enter + "NN")
	b.want("match()", "2 of 720, apple, true")
	b.click("#previous", 0.5)
	b.press("N")
	b.want("match()", "720 of 720, apple, true")
	b.want(`all("#r61 mark").length`, "12")
	b.press("n")
	b.want("match()", "1 of 720, apple, true")

	// These start "lines 1–13 hidden", "jevctx restore" and "Request".
	for _, ownWords := range []string{"lin", "jev", "Req"} {
		b.press("/" + ownWords)
		b.want(`shown() + ", " + one("#count").value`, "0, no match")
		b.press(kb.Escape)
	}
	b.press("/</pre>")
	b.want("shown()", "2")
	b.press(kb.Escape)
}

func checkSearchOfHeadings(b tab, id string) {
	for text, matches := range map[string]string{id: "1", "jq": "30", "by choice": "3"} {
		b.press("/" + text)
		b.want("match()", "1 of "+matches+", "+text+", true")
		b.press(kb.Escape)
	}
}

func TestAMatchDeepInAResultKeepsItsHeadingInSight(t *testing.T) {
	p := reporttest.NewTranscript()
	p.Say("user", reporttest.Text("Count."))
	filler := strings.Repeat("apple\n", 400)
	p.Run("bash", "count", "result 1.\n"+filler+"pear\n"+filler)
	p.Run("bash", "count again", "result 2.\n"+filler+"plum\n"+filler)
	f := reporttest.Import(t, p)
	f.Choose(t, branch.OpHide, plan.Hide([]string{f.ID(t, 1)}))
	var page strings.Builder
	must(t, report.WriteSession(&page, report.Revision{Session: f.Session, Settings: f.Settings}))
	inBrowser(t, page.String(), func(b tab) {
		b.press("/pear")
		b.want("match()", "1 of 1, pear, true")
		b.want(`[inSight(box(one(".shortened .id"))), inSight(box(one(".shortened .why")))].join()`, "true,true")
		b.press(kb.Escape + "/plum")
		b.want("match()", "1 of 1, plum, true")
		b.want(`inSight(box(one(".folded[open] .id")))`, "true")
	})
}

func checkSteps(b tab) {
	b.ask("scrollTo(0, 0)")
	b.press("j")
	b.want("focused()", "r31 true")
	b.press("j")
	b.want("focused()", "r41 true")
	b.press("k")
	b.want("focused()", "r31 true")
	b.ask(`one("#r45").scrollIntoView()`)
	b.press("j")
	b.want("focused()", "r51 true")

	// The tools are markup, bash and jq. A j must not choose the last.
	b.ask(`scrollTo(0, 0); one("#tool").focus()`)
	b.press("bj")
	b.want(`[one("#tool").value, shown(), focused()].join()`, "bash,30,r31 true")
	b.click("#shortened", 0.5)
	b.want("shown()", "3")
}

func checkChart(b tab, everything string) {
	const landed = `location.hash + " " + inSight(box(one(":target")))`
	// The axis ends at 80, and the filters hide these requests.
	b.click(".plot > svg > .grid", 10.0/80)
	b.want(landed, "#r10 true")
	b.want("shown()", everything)
	b.click(".dot.compaction circle", 0.5)
	b.want(landed, "#r22 true")
	b.click(".plot > svg > .grid", 0.99)
	b.want(landed, "#r63 true")
	b.ask(`one(".plot").focus()`)
	b.press(kb.ArrowLeft + kb.Enter)
	b.want(landed, "#r62 true")
}

func TestTheGainPageInABrowser(t *testing.T) {
	saving := gain.Savings{SpentDollars: 6, RawDollars: 8, NetDollars: 2}
	loss := gain.Savings{SpentDollars: 5, RawDollars: 4, NetDollars: -1}
	days := []gain.Group{{Name: "2026-02-27", Savings: saving}, {Name: "2026-03-29", Savings: loss}, {Name: gain.Unknown}}
	var page strings.Builder
	must(t, report.WriteGain(&page, report.Gain{
		Summary: [][]string{{"saved", "$1.00"}},
		Reports: []*gain.Report{
			{By: gain.ByDay, Groups: days},
			{By: gain.ByProject, Groups: []gain.Group{{Name: reporttest.Markup, Savings: saving}}},
		},
	}))
	inBrowser(t, page.String(), func(b tab) {
		b.want(`[document.title, document.images.length, document.scripts.length, fits(), unreadable()].join()`, "jevctx: gain,0,0,true,")
		// The axis has 25 pixels to the dollar.
		b.want(`all(".plot rect").map(part => part.classList + " " + Math.round(box(part).height)).join()`, "spent 150,saved 50,spent 100,lost 25")
		b.want(`all(".plot rect").every(part => box(part).left >= box(one(".grid")).left && box(part).right <= box(one(".grid")).right)`, "true")
		b.want(`Math.round(box(one(".bar .spent")).width / box(one(".bar .saved")).width)`, "3")
	})
}

func TestTheReplayPageInABrowser(t *testing.T) {
	rows := []replay.Row{
		{Policy: "no pruning", Baseline: true, Bill: 1, Dollars: 10},
		{Policy: "rolling mask, keep 10", Baseline: true, Bill: 13.8, Dollars: 138, MissPercent: 37},
		{Policy: "batches of 20k, keep 3", Baseline: true, Bill: 0.7, Dollars: 7, MissPercent: 3},
		{Policy: "cold cache only, keep 3", Baseline: true, Bill: 1, Dollars: 10},
		{Policy: "cold or 80k, keep 10", Baseline: true, Bill: 1, Dollars: 10},
	}
	for threshold := range 12 {
		rows = append(rows, replay.Row{Policy: fmt.Sprint("jevctx, threshold 0.", 10+threshold), Bill: 0.8, Dollars: 8})
	}
	var page strings.Builder
	must(t, report.WriteReplay(&page, &replay.Report{
		Requests: 9, Total: rows, Agents: []*replay.Agent{{Title: "Pi", Sessions: 1, Requests: 9, Rows: rows}},
		Sessions: []replay.Session{{Name: reporttest.Markup, Rows: rows}}, Skipped: []replay.Skipped{{Name: reporttest.Markup, Reason: reporttest.Markup}},
	}))
	inBrowser(t, page.String(), func(b tab) {
		b.want(`[document.title, document.images.length, document.scripts.length, fits(), unreadable()].join()`, "jevctx: replay,0,0,true,")
		b.want(`one(".lead").textContent.includes("would have saved $2.00 of $10.00 (20%)")`, "true")
		b.want(`[one("#cheapest b"), ...all("tr.cheapest th")].map(name => name.textContent).join("|")`, "batches of 20k, keep 3|batches of 20k, keep 3")
		b.want(`[...new Set(all("#policies th + td").map(cost => cost.textContent))].join()`, "$7.00,$8.00,$10.00,$138.00")
		b.want(`one("#headline b").textContent`, "jevctx, threshold 0.10")
		b.want(`all("tfoot td").slice(0, 2).map(cell => cell.textContent).join()`, "$10.00,$2.00")
		b.want(`all("#policies th[scope=row], td").filter(cell => box(cell).height > 40 && cell.closest("#policies")).length`, "0")
		b.want(`one("#skipped + ul").textContent`, reporttest.Markup+": "+reporttest.Markup)
	})
}
