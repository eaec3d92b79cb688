package main

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

// TestOutputWithJev runs prune and run against a server that wants the lines that name TestCase333.
func TestOutputWithJev(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		if q.Mentions("TestCase333") {
			return jevtest.Answer{Noul: 0.9}
		}
		return jevtest.Answer{}
	})
	params := scriptParams(t, "testdata/output")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, server.Env()...)
		return setup(env)
	}
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"sent": func(script *testscript.TestScript, negated bool, args []string) {
			if strings.Contains(server.Sent(), args[0]) == negated {
				script.Fatalf("whether %q was sent to Jev: %v", args[0], negated)
			}
		},
		"refuse": func(*testscript.TestScript, bool, []string) { server.Fail(jevtest.Firewall) },
	}
	testscript.Run(t, params)
}
