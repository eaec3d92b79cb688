package main

import (
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

func TestAskScripts(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(jevtest.Question) jevtest.Answer { return jevtest.Answer{Score: 1.8} })
	params := scriptParams(t, "testdata/ask")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, server.Env()...)
		return setup(env)
	}
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"requests": func(ts *testscript.TestScript, _ bool, args []string) {
			if got := strconv.Itoa(len(server.Requests())); got != args[0] {
				ts.Fatalf("Jev has had %s requests", got)
			}
		},
	}
	testscript.Run(t, params)
}
