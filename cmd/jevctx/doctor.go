package main

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/render/display"
)

type doctorCmd struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func (*doctorCmd) Help() string {
	return `The exit status is 1 if an installed agent fails a check.

Example:

  jevctx doctor`
}

func (c *doctorCmd) Run(e *env) error {
	diagnoses, err := hooks.Diagnose(e.repo.Store.Dir())
	if err != nil {
		return err
	}
	if c.JSON {
		err = e.printJSON(diagnoses)
	} else {
		printDiagnoses(e, diagnoses)
	}
	if err == nil && slices.ContainsFunc(diagnoses, func(d hooks.Diagnosis) bool { return !d.Healthy() }) {
		return exitStatus(1)
	}
	return err
}

func printDiagnoses(e *env, diagnoses []hooks.Diagnosis) {
	if len(diagnoses) == 0 {
		e.say("No agent that jevctx installs in was found. 'jevctx wrap' runs any other.")
	}
	var rows [][]string
	for _, d := range diagnoses {
		installed := d.Installed.Grade != hooks.Skipped
		if installed {
			rows = append(rows,
				[]string{d.Host, "installed", string(d.Installed.Grade), d.Installed.Detail},
				[]string{"", "trusted", string(d.Trusted.Grade), d.Trusted.Detail},
				[]string{"", "firing", string(d.Firing.Grade), d.Firing.Detail})
		} else {
			rows = append(rows, []string{d.Host, "installed", "no", d.Installed.Detail})
		}
		if installed || d.Applied.Grade != hooks.Skipped {
			rows = append(rows, []string{"", "applied", string(d.Applied.Grade), d.Applied.Detail})
		}
		if d.Route != nil {
			rows = append(rows, []string{"", "route", string(d.Route.Way), d.Route.Reason})
		}
		if d.Failure != nil {
			rows = append(rows, []string{"", "last error", "", fmt.Sprintf("%s: %s", display.Ago(d.Failure.Time), d.Failure.Cause)})
		}
	}
	printTable(e.stdout, []column{{paint: e.out.bold}, {paint: e.out.faint}, {}, {wraps: true}}, rows)
}
