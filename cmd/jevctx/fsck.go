package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/jevctx/jevctx/branch/upkeep"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/display"
)

type fsckCmd struct {
	Repair bool `help:"Give up what cannot be read, say what that was, and keep all else."`
	JSON   bool `name:"json" help:"Print JSON."`
}

func (*fsckCmd) Help() string {
	return `Names each damaged object and the branches that it touches, and exits with 1 if there is any. Importing a branch's file again heals its messages.

Examples:

  jevctx fsck
  jevctx fsck --repair`
}

func (c *fsckCmd) Run(ctx context.Context, e *env) error {
	var repaired *upkeep.Repaired
	if c.Repair {
		var err error
		repaired, err = upkeep.Repair(ctx, e.repo.Store)
		if !c.JSON {
			printRepair(e, repaired)
		}
		if err != nil {
			return err
		}
	}
	health, err := upkeep.Check(e.repo.Store)
	if err != nil {
		return err
	}
	defer e.tidy()
	if c.JSON {
		err = e.printJSON(struct {
			*upkeep.Health
			Repair *upkeep.Repaired `json:"repair,omitempty"`
		}{health, repaired})
	} else {
		printHealth(e, health)
	}
	if err != nil || len(health.Damage) == 0 {
		return err
	}
	// The later steps line up under the first, which follows "hint: ".
	cure := strings.ReplaceAll(health.Cure(), "\n", "\n      ")
	return hint.With(fmt.Errorf("%s cannot be read", display.Counted(len(health.Damage), "object")), cure)
}

func printRepair(e *env, repaired *upkeep.Repaired) {
	if repaired.Bytes > 0 {
		size := humanize.Bytes(uint64(repaired.Bytes))
		fmt.Fprintf(e.stdout, "gave up %s of the log, and any write that lay wholly within it\n", size)
	}
	var rows [][]string
	add := func(roots []upkeep.Root, verb string, note func(upkeep.Root) string) {
		for _, root := range roots {
			rows = append(rows, []string{verb + " " + root.Kind, root.Name, note(root), root.Source})
		}
	}
	add(repaired.Lost, "lost", func(upkeep.Root) string { return "nothing sound is left" })
	add(repaired.Rewound, "rewound", func(root upkeep.Root) string { return "to its commit of " + display.Ago(root.Time) })
	add(repaired.Recovered, "recovered", func(upkeep.Root) string { return "gc would have dropped it" })
	printTable(e.stdout, []column{{}, {paint: e.out.green}, {}, {flexible: true, paint: e.out.faint}}, rows)
	if repaired.Bytes > 0 || len(repaired.Lost)+len(repaired.Rewound) > 0 {
		e.say("A branch may lack its latest messages. Import its file again, as its agent's hooks also do.")
	}
}

func printHealth(e *env, health *upkeep.Health) {
	for _, flaw := range health.Flaws {
		e.complain("warning", errors.New(flaw))
	}
	if len(health.Flaws) > 0 && len(health.Damage) == 0 {
		e.say("Nothing in use is lost. 'jevctx gc' writes a clean copy.")
	}
	rows := make([][]string, len(health.Damage))
	for i, damage := range health.Damage {
		var names []string
		for _, root := range damage.Touches {
			names = append(names, root.String())
		}
		rows[i] = []string{damage.Problem, damage.Type, damage.ID.Short(), strings.Join(names, ", ")}
	}
	printTable(e.stdout, []column{{paint: e.out.red}, {}, {paint: e.out.yellow}, {}}, rows)
	if len(health.Damage) > 0 {
		return
	}
	fmt.Fprintf(e.stdout, "%s %s, %s, %s", e.out.green("ok:"),
		display.Counted(health.Objects, "object"), display.Counted(health.Branches, "branch"),
		display.Counted(health.Outputs, "stored output"))
	if health.Unreachable > 0 {
		fmt.Fprintf(e.stdout, "; 'jevctx gc' would drop %d that nothing reaches", health.Unreachable)
	}
	fmt.Fprintln(e.stdout)
}
