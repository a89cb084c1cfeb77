package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/testenv"
)

// actionFile is what the tests need of action.yml.
type actionFile struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []actionStep }
}

type actionStep struct {
	ID, If, Run, Uses string
	Env, With         map[string]string
}

// gitHub runs the action's shell steps as a runner would, and stands in for the actions that those use.
type gitHub struct {
	testFleet
	action   actionFile
	api      string
	comments func() []comment
	// caches lists the saved caches, oldest first.
	caches []savedCache
	// artifacts holds each uploaded file, by run and name.
	artifacts map[string]string
}

type savedCache struct{ ref, key, dir string }

// contexts gives the values of a job's expressions, such as github.ref.
type contexts map[string]string

// evaluate knows the few operators that action.yml uses. False is "".
func (c contexts) evaluate(expression string) string {
	truth := map[bool]string{true: "true"}
	expression = strings.TrimSpace(expression)
	if left, right, ok := strings.Cut(expression, "||"); ok {
		return cmp.Or(c.evaluate(left), c.evaluate(right))
	}
	if left, right, ok := strings.Cut(expression, "&&"); ok {
		return truth[c.evaluate(left) != "" && c.evaluate(right) != ""]
	}
	if left, right, ok := strings.Cut(expression, "!="); ok {
		return truth[c.evaluate(left) != c.evaluate(right)]
	}
	if left, right, ok := strings.Cut(expression, "=="); ok {
		return truth[c.evaluate(left) == c.evaluate(right)]
	}
	if strings.HasPrefix(expression, "'") {
		return strings.Trim(expression, "'")
	}
	return c[expression]
}

var actionExpression = regexp.MustCompile(`\$\{\{.*?\}\}`)

func (c contexts) expand(text string) string {
	return actionExpression.ReplaceAllStringFunc(text, func(found string) string { return c.evaluate(found[3 : len(found)-2]) })
}

// jobResult is how a job ended.
type jobResult struct {
	status       int
	log, summary string
}

// compiledMark is what the stand-in for `go build` prints.
const compiledMark = "slipway was compiled"

// job runs the action on a new runner. Later contexts override earlier ones.
func (g *gitHub) job(event ...contexts) (result jobResult) {
	g.Helper()
	temp := g.TempDir()
	c := contexts{
		"runner.temp": temp, "!cancelled()": "true", "toJSON(matrix)": "null", "github.job": "diff", "github.token": "a-token",
		"github.repository": "team/fleet", "github.event.repository.default_branch": "main", "github.run_attempt": "1",
		"inputs.app": "my apps\n", "inputs.flags": "--kube-version=1.33\n--offline",
	}
	for _, more := range event {
		maps.Copy(c, more)
	}
	for name, input := range g.action.Inputs {
		c["inputs."+name] = cmp.Or(c["inputs."+name], c.expand(input.Default))
	}
	const fakeGo = "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\nmkdir -p \"${2%%/*}\" && ln -s %q \"$2\" && echo %s\n"
	testenv.Write(g, temp, map[string]string{"summary": ""})
	testenv.Must(g, os.WriteFile(filepath.Join(temp, "go.sh"), fmt.Appendf(nil, fakeGo, testenv.Binary(g), compiledMark), 0o644))
	for _, step := range g.action.Runs.Steps {
		afterFailure := result.status != 0 && !strings.Contains(step.If, "cancelled()")
		if afterFailure || step.If != "" && c.expand(step.If) == "" {
			continue
		}
		if step.Uses != "" {
			g.use(step, c)
			continue
		}
		o := g.shell(step, c)
		result.status = cmp.Or(result.status, o.Status)
		result.log += o.Stdout + o.Stderr
	}
	result.summary = testenv.Output(g, temp, nil, "cat", "summary")
	return result
}

func (g *gitHub) shell(step actionStep, c contexts) testenv.Outcome {
	temp := c["runner.temp"]
	testenv.Write(g, temp, map[string]string{"output": ""})
	env := append(slices.Clip(g.env), "GITHUB_ACTION_PATH="+testenv.Root(), "GITHUB_API_URL="+g.api, "GITHUB_WORKFLOW=Rendered diff",
		"GITHUB_REPOSITORY=team/fleet", "GITHUB_REF="+c["github.ref"], "GITHUB_BASE_REF="+c["github.base_ref"], "no_proxy=*",
		"GITHUB_OUTPUT="+temp+"/output", "GITHUB_STEP_SUMMARY="+temp+"/summary", "RUNNER_TEMP="+temp, "RUNNER_OS=Linux", "RUNNER_ARCH=X64")
	for name, value := range step.Env {
		env = append(env, name+"="+c.expand(value))
	}
	o := testenv.Run(g, g.dir, env, "bash", "-ec", `go() { sh "$RUNNER_TEMP/go.sh" "$@"; }; `+step.Run)
	for line := range strings.Lines(testenv.Output(g, temp, nil, "cat", "output")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		c["steps."+step.ID+".outputs."+name] = value
	}
	return o
}

var validKeyOrName = regexp.MustCompile(`^[\w.-]{1,255}$`)

func (g *gitHub) use(step actionStep, c contexts) {
	path, key, outputs := c.expand(step.With["path"]), c.expand(step.With["key"]+step.With["name"]), "steps."+step.ID+".outputs."
	if key != "" && !validKeyOrName.MatchString(key) {
		g.Errorf("%s would refuse %q", step.Uses, key)
	}
	switch action, _, _ := strings.Cut(step.Uses, "@"); action {
	case "actions/cache/restore":
		c[outputs+"cache-primary-key"] = key
		prefix := cmp.Or(c.expand(step.With["restore-keys"]), key)
		for _, saved := range slices.Backward(g.caches) {
			if (saved.ref == c["github.ref"] || saved.ref == "refs/heads/main") && strings.HasPrefix(saved.key, prefix) {
				testenv.Output(g, ".", nil, "cp", "-a", saved.dir, path)
				c[outputs+"cache-hit"] = fmt.Sprint(saved.key == key)
				break
			}
		}
	case "actions/cache/save":
		if slices.ContainsFunc(g.caches, func(saved savedCache) bool { return saved.ref == c["github.ref"] && saved.key == key }) {
			g.Errorf("the cache %s is saved twice", key)
		}
		g.caches = append(g.caches, savedCache{c["github.ref"], key, path})
	case "actions/upload-artifact":
		g.artifacts[c["github.run_id"]+" "+key] = testenv.Output(g, ".", nil, "cat", path)
		c[outputs+"artifact-url"] = "https://page.example/" + key
	case "actions/setup-go":
	default:
		g.Fatalf("the test does not know %s", step.Uses)
	}
}
