package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/view"
	"github.com/slipway/slipway/internal/watchdog"
	"github.com/slipway/slipway/plugin"
)

// console is all that slipway says besides its result, and all of it goes to
// standard error. It is quiet by default: under the stock server, Argo CD shows
// the whole of standard error as the app's error.
type console struct {
	log *logrus.Logger
	// stderr is the real standard error, even after muteLibraries.
	stderr *os.File
	// level is that of --loglevel, which --verbose overrides.
	level   logrus.Level
	verbose bool
}

func newConsole() *console {
	log := logrus.New()
	log.SetOutput(os.Stderr)
	log.SetLevel(logrus.WarnLevel)
	log.SetFormatter(plainFormat{})
	return &console{log: log, stderr: os.Stderr, level: logrus.WarnLevel}
}

// muteLibraries keeps what Helm and Kustomize print by themselves out of the
// manifests and the error. It lasts until the process ends.
func muteLibraries() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	os.Stdout, os.Stderr = null, null
	stdlog.SetOutput(io.Discard)
	logrus.SetOutput(io.Discard)
	return nil
}

func (c *console) addFlags(f *pflag.FlagSet) {
	f.BoolFuncP("verbose", "v", "show each step and its output", c.setVerbose)
	f.Func("loglevel", "the least severe `LEVEL` to log: debug, info, warn or error", c.setLevel)
	f.Func("logformat", "the `FORMAT` of logs: text or json", c.setFormat)
}

func (c *console) setVerbose(text string) error {
	verbose, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("it must be true or false")
	}
	c.verbose = verbose
	c.applyLevel()
	return nil
}

func (c *console) setLevel(name string) error {
	level, err := logrus.ParseLevel(name)
	if err != nil {
		return fmt.Errorf("%q is not one of debug, info, warn, error", name)
	}
	c.level = max(level, logrus.ErrorLevel)
	c.applyLevel()
	return nil
}

func (c *console) applyLevel() {
	if c.verbose {
		c.log.SetLevel(max(c.level, logrus.DebugLevel))
	} else {
		c.log.SetLevel(c.level)
	}
}

func (c *console) setFormat(name string) error {
	switch strings.ToLower(name) {
	case "text":
		c.log.SetFormatter(plainFormat{})
	case "json":
		c.log.SetFormatter(jsonFormat{})
	default:
		return fmt.Errorf("%q is neither text nor json", name)
	}
	return nil
}

// plainFormat writes "level: message key=value", with no time and no quoting.
type plainFormat struct{}

func (plainFormat) Format(e *logrus.Entry) ([]byte, error) {
	line := fmt.Appendf(nil, "%s: %s", e.Level, e.Message)
	for _, key := range slices.Sorted(maps.Keys(e.Data)) {
		line = fmt.Appendf(line, " %s=%v", key, e.Data[key])
	}
	return []byte(printable.Text(string(line) + "\n")), nil
}

// jsonFormat writes one JSON object to a line.
type jsonFormat struct{}

func (jsonFormat) Format(e *logrus.Entry) ([]byte, error) {
	line, err := new(logrus.JSONFormatter).Format(e)
	return printable.JSON(line), err
}

func (c *console) warn(warnings []string) {
	for _, warning := range warnings {
		c.log.Warn(warning)
	}
}

// outputStyle colours a result if standard output is a terminal that wants colour.
func outputStyle() view.Style {
	return view.Style(term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// startProgress returns nil unless a person is watching, and no log competes for the line.
func (c *console) startProgress() *progress {
	if !term.IsTerminal(int(c.stderr.Fd())) || os.Getenv("TERM") == "dumb" || c.log.IsLevelEnabled(logrus.InfoLevel) {
		return nil
	}
	return startProgress(c.stderr)
}

// render renders one app in this process, and shows how that goes.
func (c *console) render(ctx context.Context, req render.Request) (*render.Result, error) {
	redis, err := c.sharedCache(req.App.Policy)
	if err != nil {
		return nil, err
	}
	if err := muteLibraries(); err != nil {
		return nil, err
	}
	began := time.Now()
	line := c.startProgress()
	var partial, step string
	flush := func() {
		if partial != "" {
			c.log.Debug(partial)
		}
		partial = ""
	}
	req.Host.Observe = func(e render.Event) {
		if e.Step != "" {
			flush()
			step = e.Step
			line.show(step)
			c.log.Info(e.Step)
		}
		if e.Progress != "" {
			line.show(cmp.Or(strings.TrimSpace(e.Progress), step))
		}
		if e.Trouble != "" {
			c.log.Info(e.Trouble)
		}
		if c.log.IsLevelEnabled(logrus.DebugLevel) {
			lines := strings.Split(partial+e.Output, "\n")
			for _, text := range lines[:len(lines)-1] {
				c.log.Debug(text)
			}
			partial = lines[len(lines)-1]
		}
	}
	result, err := render.Caches{Redis: redis}.Render(ctx, req, watchdog.Render)
	flush()
	line.stop()
	if err != nil {
		return nil, err
	}
	c.warn(result.Warnings)
	c.log.WithFields(logrus.Fields{
		"generator": result.Generator, "objects": len(result.Manifests), "reused": result.Reused,
		"took": time.Since(began).Round(time.Millisecond).String(),
	}).Info("rendered")
	return result, nil
}

// sharedCache returns the Redis of a sidecar under the stock server, or nil.
func (c *console) sharedCache(p plugin.Policy) (*cache.Redis, error) {
	if !p.Enforced {
		return nil, nil
	}
	redis, err := cache.RedisFromEnv()
	if redis != nil {
		redis.Observe = func(_ string, _ cache.Outcome, err error) {
			if err != nil {
				c.log.Warnf("cannot use the shared cache: %v", err)
			}
		}
	}
	return redis, err
}
