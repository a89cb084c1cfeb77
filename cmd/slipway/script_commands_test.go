package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/slipway/slipway/internal/testenv"
)

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"configmap": scriptCommand("FILE NAME...", 2, writeConfigMaps),
	"exits":     scriptCommand("STATUS PROGRAM [ARG...]", 2, checkExit),
	"field":     scriptCommand("KIND/NAME PATH JSON", 3, checkField),
	"listen":    scriptCommand("", 0, listenForNothing),
	"need":      scriptCommand("PROGRAM...", 1, needPrograms),
	"objects":   scriptCommand("[KIND/NAME...]", 0, checkObjects),
	"resave":    scriptCommand("crlf|cr|bom|utf16le|utf16be|bare16le|bare16be FILE-OR-DIR...", 2, resave),
	"snapshot":  scriptCommand("DIR", 1, snapshot),
	"write":     scriptCommand("FILE [LINE...]", 1, writeLines),
}

func scriptCommand(usage string, least int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("takes no ! and the arguments %s", usage)
		}
		do(ts, args)
	}
}

// checkExit runs a program that must fail with a status, and print no result.
func checkExit(ts *testscript.TestScript, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
	if ts.ReadFile("stdout") != "" {
		ts.Fatalf("it failed, but wrote to standard output")
	}
}

func needPrograms(ts *testscript.TestScript, programs []string) {
	testenv.Need(ts.Value(scriptT{}).(testscript.T), programs...)
}

// scriptT is the key of a script's test among its values.
type scriptT struct{}

func writeLines(ts *testscript.TestScript, args []string) {
	name := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(name), 0o755))
	ts.Check(os.WriteFile(name, []byte(strings.Join(append(args[1:], ""), "\n")), 0o644))
}

func writeConfigMaps(ts *testscript.TestScript, args []string) {
	var docs []string
	for _, name := range args[1:] {
		docs = append(docs, testenv.ConfigMap(name))
	}
	writeLines(ts, []string{args[0], strings.Join(docs, "---\n")})
}

func walkScriptDir(ts *testscript.TestScript, top string, visit func(name string, info fs.FileInfo)) {
	ts.Check(filepath.Walk(ts.MkAbs(top), func(name string, info fs.FileInfo, err error) error {
		if err == nil && name != ts.MkAbs(top) && (info.Name() == ".git" || name == ts.Getenv("TMPDIR")) {
			return fs.SkipDir
		} else if err == nil {
			visit(name, info)
		}
		return err
	}))
}

func lineEnds(end string) func(string) (string, error) {
	return func(text string) (string, error) { return strings.ReplaceAll(text, "\n", end), nil }
}

// resave saves files again as another system's editor might.
func resave(ts *testscript.TestScript, args []string) {
	encode := map[string]func(string) (string, error){
		"crlf":    lineEnds("\r\n"),
		"cr":      lineEnds("\r"),
		"bom":     unicode.UTF8BOM.NewEncoder().String,
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
		// These are UTF-16 with no byte order mark.
		"bare16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String,
		"bare16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String,
	}[args[0]]
	if encode == nil {
		ts.Fatalf("unknown form %s", args[0])
	}
	for _, top := range args[1:] {
		walkScriptDir(ts, top, func(name string, info fs.FileInfo) {
			if info.Mode().IsRegular() {
				text, err := encode(ts.ReadFile(name))
				ts.Check(err)
				ts.Check(os.WriteFile(name, []byte(text), 0o644))
			}
		})
	}
}

// snapshot prints a line for all that is under a directory, which changes if that does.
func snapshot(ts *testscript.TestScript, args []string) {
	var lines strings.Builder
	walkScriptDir(ts, args[0], func(name string, info fs.FileInfo) {
		if rel, below := strings.CutPrefix(name, ts.MkAbs(args[0])+"/"); below {
			data, _ := os.ReadFile(name) // A directory has none.
			fmt.Fprintf(&lines, "%s %s %d %x\n", rel, info.Mode(), info.ModTime().UnixNano(), sha256.Sum256(data))
		}
	})
	_, err := fmt.Fprint(ts.Stdout(), lines.String())
	ts.Check(err)
}

// listenForNothing puts a server's address in $SERVER. The script fails if
// anything connects to it.
func listenForNothing(ts *testscript.TestScript, _ []string) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	ts.Setenv("SERVER", server.Listener.Addr().String())
	ts.Defer(func() {
		server.Close()
		if n := connections.Load(); n > 0 {
			ts.Value(scriptT{}).(testscript.T).Fatal(n, " connections reached the server")
		}
	})
}
