package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	// Otherwise every process built with -race sleeps a second before it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	testscript.Main(m, map[string]func(){"goccl": main})
}

// TestScript runs the scripts in testdata/script, with goccl in their PATH.
// UPDATE_SCRIPTS=1 rewrites the files that a failing cmp expected.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE_SCRIPTS") == "1",
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"need":   need,
			"status": status,
		},
	})
}

// A test is a Go test or a script, which keeps its own under testKey.
type test interface {
	Fatal(...any)
	Skip(...any)
}

type testKey struct{}

// need is requireTools for scripts.
func need(ts *testscript.TestScript, neg bool, tools []string) {
	if neg || len(tools) == 0 {
		ts.Fatalf("usage: need TOOL...")
	}
	requireTools(ts.Value(testKey{}).(test), tools...)
}

// requireTools skips a test that lacks an outside tool. In CI it fails instead.
func requireTools(t test, tools ...string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// status is exec for a program that must exit with a given status.
func status(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM [ARG...]")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
