package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"dendra": main}) }

// TestScripts runs testdata/script. Besides testscript's own commands, a script has
// "exits CODE PROGRAM ARGS…", and "needs TOOL…", which skips without a tool, or fails in CI.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			cache, err := exec.Command("go", "env", "GOCACHE").Output()
			if err == nil {
				env.Setenv("GOCACHE", string(cache[:len(cache)-1]))
			}
			env.Setenv("HOME", env.WorkDir)
			env.Values[skipKey{}] = env.T()
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				var exit *exec.ExitError
				if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
					code = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
			"needs": func(ts *testscript.TestScript, _ bool, tools []string) {
				for _, tool := range tools {
					if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") != "" {
						ts.Fatalf("%s is not installed", tool)
					} else if err != nil {
						ts.Value(skipKey{}).(testscript.T).Skip(tool + " is not installed")
					}
				}
			},
		},
	})
}

type skipKey struct{}
