package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// browser is chromium, driven over the WebDriver protocol.
type browser struct {
	*testing.T
	session string
}

func startBrowser(t *testing.T) browser {
	testenv.Need(t, "chromium", "chromedriver")
	address, _ := remote.Daemon(t, func(address string) []string {
		_, port, _ := net.SplitHostPort(address)
		return []string{"chromedriver", "--port=" + port}
	})
	b := browser{t, "http://" + address + "/session"}
	var session struct{ SessionID string }
	// No name resolves, so the page and the browser itself stay off the network.
	testenv.Must(t, json.Unmarshal(b.call("POST", "", `{"capabilities": {"alwaysMatch": {"goog:loggingPrefs": {"browser": "ALL"}, "goog:chromeOptions": {"args": [
		"--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,800", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]}}}}`), &session))
	b.session += "/" + session.SessionID
	return b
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

// WebDriver's codes for keys.
const (
	backspace = "\ue003"
	tab       = "\ue004"
	enter     = "\ue007"
	escape    = "\ue00c"
	down      = "\ue015"
)

func (b browser) press(keys string) {
	var actions []string
	for _, key := range keys {
		actions = append(actions, fmt.Sprintf(`{"type": "keyDown", "value": "%c"}, {"type": "keyUp", "value": "%[1]c"}`, key))
	}
	b.call("POST", "/actions", `{"actions": [{"type": "key", "id": "keys", "actions": [`+strings.Join(actions, ",")+`]}]}`)
}

// expect holds a JavaScript expression to a value, in JSON. In it, all gives the text of what a selector finds.
func (b browser) expect(expression, want string) {
	b.Helper()
	script := "const all = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent); return " + expression
	if got := string(b.call("POST", "/execute/sync", fmt.Sprintf(`{"script": %q, "args": []}`, script))); got != want {
		b.Errorf("%s is %s, want %s", expression, got, want)
	}
}

func TestThePage(t *testing.T) {
	const markup = `</script><img src=x onerror="document.title='run'">{{script}}`
	var apps string
	for i := range 500 {
		apps += application(fmt.Sprint("app", i), "path: web")
	}
	f := newFleet(t, map[string]string{
		"root.yaml": application("root", "path: apps") + application("odd", "path: odd") + application("idle", "path: idle"), "apps/all.yaml": apps,
		"web/a.yaml": deployment("web", "v1", "web:1"), "odd/a.yaml": cm("gone"), "idle/a.yaml": cm("idle"),
	})
	f.write(map[string]string{"web/a.yaml": deployment("web", "v1", "web:2"), "odd/a.yaml": cm("markup") + "data:\n  w: \"a\u202eb\"\n  v: |\n    " + markup + "\n"})
	dir := testenv.Write(t, t.TempDir(), map[string]string{"diff.html": f.diff(1, "-o", "html").Stdout})
	b := startBrowser(t)
	defer b.call("DELETE", "", "") // The driver is gone before any clean-up runs.
	b.call("POST", "/url", fmt.Sprintf(`{"url": "file://%s/diff.html"}`, dir))
	const shown = `all("#count")[0].split(" ")[0]`
	b.expect(shown, `"502"`)
	b.expect(`all("details").length < 100`, "true")
	b.expect(`all("nav ul ul button").length`, "500")
	b.expect(`all("mark").slice(0, 2)`, `["1","2"]`)

	b.press("jj")
	b.expect("document.activeElement.textContent", `"changedDeployment argocd/webapp0"`)
	b.press(enter)
	b.expect(`all("details:not([open])").length`, "1")
	b.press(strings.Repeat("j", 70))
	b.expect("document.activeElement.textContent", `"changedDeployment argocd/webapp70"`)

	b.press("/ONERROR")
	b.expect(fmt.Sprintf(`[%s, all("td.new").some((text) => text.trim() === %q), all("img").length, document.title]`, shown, markup), `["1",true,0,"slipway diff"]`)
	b.expect(`all("td.new").some((text) => /a.u202eb/i.test(text))`, "true")
	b.press(strings.Repeat(backspace, 7) + tab + down)
	b.expect(shown, `"2"`)
	b.press(tab + down)
	b.expect(`all("summary")`, `["deletedConfigMap argocd/goneodd"]`)
	b.press(tab + tab + " ")
	b.expect(`all("nav button").at(-1)`, `"idle"`)
	b.press(tab + tab + enter)
	b.expect("["+shown+`, all("[aria-pressed=true]")]`, `["0",["root"]]`)

	const background = "getComputedStyle(document.body).backgroundColor"
	b.expect(background, `"rgb(251, 251, 250)"`)
	b.press(escape + "t")
	b.expect(background, `"rgb(21, 24, 29)"`)
	b.expect(`performance.getEntriesByType("resource").length`, "0")
	if log := string(b.call("POST", "/se/log", `{"type": "browser"}`)); log != "[]" {
		t.Error("the console has", log)
	}
}
