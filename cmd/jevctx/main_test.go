package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/jevctx/jevctx/objects/testhome"
)

func TestMain(m *testing.M) { testscript.Main(testhome.Isolated(m), map[string]func(){"jevctx": main}) }

// scriptParams runs the scripts of a folder, each with a home of its own. $TESTDATA is the project's testdata.
func scriptParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{Dir: dir, RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Vars = append(env.Vars, testhome.Env(filepath.Join(env.WorkDir, "home"))...)
		env.Setenv("TESTDATA", testdata)
		return nil
	}}
}

func TestScripts(t *testing.T) { testscript.Run(t, scriptParams(t, "testdata/script")) }
