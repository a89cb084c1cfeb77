package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// browser is chromium, driven over the WebDriver protocol.
type browser struct {
	*testing.T
	session string
	screen  screen
}

type screen struct {
	name          string
	width, height int
	isPhone       bool
}

var screens = []screen{{"desktop", 1280, 800, false}, {"phone", 390, 844, true}}

// No name resolves, so the page and the browser itself stay off the network.
const capabilities = `{"capabilities": {"alwaysMatch": {"goog:loggingPrefs": {"browser": "ALL"}, "goog:chromeOptions": {"args": [
	"--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-smooth-scrolling", "--window-size=1280,1000",
	"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]}}}}`

// inBrowser runs each test on a fresh load of a page, on each screen. A test also fails if the page logs or fetches anything.
func inBrowser(t *testing.T, page string, tests map[string]func(browser)) {
	testenv.Need(t, "chromium", "chromedriver")
	dir := testenv.Write(t, t.TempDir(), map[string]string{"diff.html": page})
	address, _ := remote.Daemon(t, func(address string) []string {
		_, port, _ := net.SplitHostPort(address)
		return []string{"chromedriver", "--port=" + port}
	})
	driver := browser{T: t, session: "http://" + address + "/session"}
	var session struct{ SessionID string }
	testenv.Must(t, json.Unmarshal(driver.call("POST", "", capabilities), &session))
	driver.session += "/" + session.SessionID
	defer driver.call("DELETE", "", "") // The driver is gone before any clean-up runs.

	for _, s := range screens {
		for name, test := range tests {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				b := browser{t, driver.session, s}
				b.visit("about:blank")
				b.emulate(s)
				b.visit("file://" + dir + "/diff.html")
				test(b)
				b.expect("document.documentElement.scrollWidth <= "+fmt.Sprint(s.width), "true")
				b.expect(`performance.getEntriesByType("resource").length`, "0")
				if log := string(b.call("POST", "/se/log", `{"type": "browser"}`)); log != "[]" {
					t.Error("the console has", log)
				}
			})
		}
	}
}

func (b browser) call(method, path, body string) json.RawMessage {
	b.Helper()
	req, err := http.NewRequest(method, b.session+path, strings.NewReader(body))
	testenv.Must(b, err)
	resp, err := http.DefaultClient.Do(req)
	testenv.Must(b, err)
	defer resp.Body.Close()
	var reply struct{ Value json.RawMessage }
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil || resp.StatusCode != http.StatusOK {
		b.Fatalf("%s: %v %s", path, err, reply.Value)
	}
	return reply.Value
}

func (b browser) devTools(command, params string) {
	b.Helper()
	b.call("POST", "/goog/cdp/execute", fmt.Sprintf(`{"cmd": %q, "params": %s}`, command, params))
}

// emulate is needed because a headless window has a least width, which is more than a phone's.
func (b browser) emulate(s screen) {
	metrics := fmt.Sprintf(`{"width": %d, "height": %d, "deviceScaleFactor": 1, "mobile": %t}`, s.width, s.height, s.isPhone)
	b.devTools("Emulation.setDeviceMetricsOverride", metrics)
}

func (b browser) visit(url string) { b.call("POST", "/url", fmt.Sprintf(`{"url": %q}`, url)) }

// navigate goes "back" or "forward", or does a "refresh".
func (b browser) navigate(how string) { b.call("POST", "/"+how, "{}") }

// WebDriver's codes for keys.
const (
	tab      = "\ue004"
	enter    = "\ue007"
	escape   = "\ue00c"
	pageDown = "\ue00f"
	down     = "\ue015"
)

func (b browser) press(keys string) {
	var actions []string
	for _, key := range keys {
		actions = append(actions, fmt.Sprintf(`{"type": "keyDown", "value": "%c"}, {"type": "keyUp", "value": "%[1]c"}`, key))
	}
	b.call("POST", "/actions", `{"actions": [{"type": "key", "id": "keys", "actions": [`+strings.Join(actions, ",")+`]}]}`)
}

// click clicks the first element that a selector finds and that has this text.
func (b browser) click(selector, text string) {
	b.Helper()
	// WebDriver would scroll and click at once, and miss an element that moves as the page lays out what has come into sight.
	element := fmt.Sprintf("find(%q, %q)", selector, text)
	b.evaluate(fmt.Sprintf(`((e) => e && !isInSight(e) && e.scrollIntoView({block: "center"}))(%s)`, element))
	var reference map[string]string
	found := b.evaluate(element)
	if err := json.Unmarshal([]byte(found), &reference); err != nil || len(reference) == 0 {
		b.Fatalf("no %s has the text %q", selector, text)
	}
	for _, id := range reference {
		b.call("POST", "/element/"+id+"/click", "{}")
	}
}

// pickApp clicks an app in the tree, which a phone has to open first.
func (b browser) pickApp(name string) {
	b.Helper()
	if b.screen.isPhone {
		b.click("nav summary", "Apps")
	}
	b.click("#tree a", name)
}

// inScope is what an expression may use.
const inScope = `
	const all = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
	const find = (selector, text = "") => [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text));
	const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
	const titles = () => all(".card > summary");
	const status = () => find("#count").textContent;
	const focused = () => document.activeElement.textContent;
	const isInSight = (e) => {
		const box = e.getClientRects()[0];
		return Boolean(box) && e.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
	};`

// evaluate returns the value of a JavaScript expression, in JSON, once the page has been painted.
// The first frame may only start the layout of what has come into sight, so the expression waits for three.
func (b browser) evaluate(expression string) string {
	b.Helper()
	script := inScope + "return frame().then(frame).then(frame).then(() => " + expression + ")"
	return string(b.call("POST", "/execute/sync", fmt.Sprintf(`{"script": %q, "args": []}`, script)))
}

func (b browser) expect(expression, want string) {
	b.Helper()
	if got := b.evaluate(expression); got != want {
		b.Errorf("%s is %.600s, want %s", expression, got, want)
	}
}

func (b browser) waitFor(condition string) {
	b.Helper()
	sidecar.Eventually(b, condition, func() bool { return b.evaluate(condition) == "true" })
}

// print returns the page as a PDF file.
func (b browser) print() string {
	var pdf []byte
	testenv.Must(b, json.Unmarshal(b.call("POST", "/print", "{}"), &pdf))
	return string(pdf)
}

// photograph saves the screen in light and in dark, if SLIPWAY_SCREENSHOTS names a directory.
func (b browser) photograph(name string) {
	dir := os.Getenv("SLIPWAY_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		b.devTools("Emulation.setEmulatedMedia", fmt.Sprintf(`{"features": [{"name": "prefers-color-scheme", "value": %q}]}`, theme))
		var image []byte
		testenv.Must(b, json.Unmarshal(b.call("GET", "/screenshot", ""), &image))
		testenv.Must(b, os.WriteFile(filepath.Join(dir, name+"-"+b.screen.name+"-"+theme+".png"), image, 0o600))
	}
}
