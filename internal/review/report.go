package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Report is what a comparison found.
type Report struct {
	Revision string `json:"revision"`
	// Placeholders means that encrypted values had stand-ins.
	Placeholders bool      `json:"placeholders"`
	Apps         []App     `json:"apps"`
	Changes      []Change  `json:"changes"`
	Failures     []Failure `json:"failures"`
	Warnings     []string  `json:"warnings"`
}

// App is one that was compared.
type App struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
}

// Failure is an app that could not be rendered "before" the change, "after" it, or on "both" sides.
type Failure struct {
	App   string `json:"app"`
	Side  string `json:"side,omitempty"`
	Error string `json:"error"`
}

func (r *Report) add(p pair, options Options) {
	old, now := p.old.problem(options.SkipUnsupported), p.now.problem(options.SkipUnsupported)
	// An app that failed may be the parent of one that is asked for.
	isParent := len(p.old.Children)+len(p.now.Children) > 0
	if !wanted(options.Only, p.old) && !wanted(options.Only, p.now) && (old+now == "" || !isParent) {
		return
	}
	r.Apps = append(r.Apps, App{p.name, p.parent})
	r.Placeholders = r.Placeholders || len(p.old.standIns())+len(p.now.standIns()) > 0
	if p.blind {
		r.Warnings = append(r.Warnings, p.name+": is not compared, as what defines it could not be rendered on one side")
	}
	for _, f := range []Failure{{p.name, "after", now}, {p.name, "before", old}} {
		if old == now {
			f.Side = "both"
		}
		if f.Error != "" && (len(r.Failures) == 0 || r.Failures[len(r.Failures)-1] != f) {
			r.Failures = append(r.Failures, f)
		}
	}
}

// hide masks decrypted values in all but the diffs, which have had that done.
func (r *Report) hide(s *secrets) {
	hide := func(texts ...*string) {
		for _, text := range texts {
			*text = s.hide(*text, hiddenMark)
		}
	}
	for i := range r.Apps {
		hide(&r.Apps[i].Name, &r.Apps[i].Parent)
	}
	for i := range r.Changes {
		c := &r.Changes[i]
		hide(&c.App, &c.Cluster, &c.Namespace, &c.Name, &c.RenamedFrom)
		for j := range c.Images {
			hide(&c.Images[j].From, &c.Images[j].To)
		}
	}
	for i := range r.Failures {
		hide(&r.Failures[i].App, &r.Failures[i].Error)
	}
	for i := range r.Warnings {
		hide(&r.Warnings[i])
	}
}

func (r *Report) describe(f Failure) string {
	side := map[string]string{"before": "at " + r.Revision, "after": "in the working tree", "both": "on both sides"}[f.Side]
	return fmt.Sprintf("%s, %s: %s", f.App, side, f.Error)
}

// Err names every app that failed, with its side.
func (r *Report) Err() error {
	var problems []error
	for _, f := range r.Failures {
		problems = append(problems, errors.New(r.describe(f)))
	}
	return errors.Join(problems...)
}

func (r *Report) totals() string {
	var counts [Added + 1]int
	for _, c := range r.Changes {
		counts[c.Action]++
	}
	text := fmt.Sprintf("%d deleted, %d changed, %d added", counts[Deleted], counts[Changed], counts[Added])
	if len(r.Failures) > 0 {
		text += "; " + count(len(slices.CompactFunc(slices.Clone(r.Failures), func(a, b Failure) bool { return a.App == b.App })), "app") + " failed"
	}
	return text
}

// topic is a part of the summary.
type topic struct {
	Title  string   `json:"title"`
	Urgent bool     `json:"urgent"`
	Lines  []string `json:"lines"`
}

// summary returns what a reviewer should know before reading any diff.
func (r *Report) summary() []topic {
	var apps, failed, deleted, refused, images, notes []string
	var order []ImageChange
	seen, users := map[string]bool{}, map[ImageChange][]string{}
	for _, c := range r.Changes {
		if !seen[c.App] {
			seen[c.App], apps = true, append(apps, c.App)
		}
		if c.Danger != "" {
			deleted = slices.Insert(deleted, 0, c.String()+": "+c.Danger)
		} else if c.Action == Deleted {
			deleted = append(deleted, c.String())
		}
		if len(c.Immutable) > 0 {
			refused = append(refused, c.String()+": "+strings.Join(c.Immutable, ", "))
		}
		for _, image := range c.Images {
			if users[image] == nil {
				order = append(order, image)
			}
			users[image] = append(users[image], c.String())
		}
	}
	for _, image := range order {
		images = append(images, fmt.Sprintf("%s → %s in %s", image.From, image.To, someOf(users[image], 1)))
	}
	for _, f := range r.Failures {
		failed = append(failed, r.describe(f))
	}
	if len(apps) > 0 {
		slices.Sort(apps)
		apps = []string{someOf(apps, 12)}
	}
	if r.Placeholders {
		notes = []string{"encrypted values were not opened, and have stand-ins"}
	}
	return slices.DeleteFunc([]topic{
		{"Apps", false, apps}, {"Failed", true, failed}, {"Deleted", true, deleted},
		{"Immutable fields, which will fail the sync", true, refused}, {"Images", false, images}, {"Placeholders", false, notes},
	}, func(t topic) bool { return len(t.Lines) == 0 })
}

// View shows the report as "text", "markdown", "json" or "html". Full folds nothing.
func (r *Report) View(format string, full bool, style Style) []byte {
	switch format {
	case "markdown":
		return r.markdown(full)
	case "json":
		return indentedJSON(r.withoutNulls())
	case "html":
		return r.page()
	}
	return r.text(full, style)
}

func (r *Report) withoutNulls() Report {
	return Report{r.Revision, r.Placeholders, append([]App{}, r.Apps...), append([]Change{}, r.Changes...), append([]Failure{}, r.Failures...), append([]string{}, r.Warnings...)}
}
