package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/jevctx/jevctx/branch/upkeep"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/display"
)

type fsckCmd struct {
	Repair bool `help:"Give up any stretch of the store that cannot be read at all, so that the rest can be used."`
	JSON   bool `name:"json" help:"Print JSON."`
}

func (*fsckCmd) Help() string {
	return `Names each damaged object and the branches that it touches, and exits with 1 if there is any. Importing a branch's file again heals its messages.

Examples:

  jevctx fsck
  jevctx fsck --json`
}

func (c *fsckCmd) Run(ctx context.Context, e *env) error {
	if c.Repair {
		lost, err := e.repo.Store.Repair(ctx)
		if err != nil {
			return err
		}
		if lost > 0 {
			e.say("Gave up %s of unreadable writes. A branch may be back at an earlier commit; import its file again.", humanize.Bytes(uint64(lost)))
		}
	}
	health, err := upkeep.Check(e.repo.Store)
	if err != nil {
		return err
	}
	defer e.tidy()
	if c.JSON {
		err = e.printJSON(health)
	} else {
		printHealth(e, health)
	}
	if err != nil || len(health.Damage) == 0 {
		return err
	}
	return objects.WithHint(fmt.Errorf("%s cannot be read", display.Counted(len(health.Damage), "object")), strings.ReplaceAll(health.Cure(), "\n", "\n      "))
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
	fmt.Fprintf(e.stdout, "%s %s, %s, %s", e.out.green("ok:"), display.Counted(health.Objects, "object"), display.Counted(health.Branches, "branch"), display.Counted(health.Outputs, "stored output"))
	if health.Unreachable > 0 {
		fmt.Fprintf(e.stdout, "; 'jevctx gc' would drop %d that nothing reaches", health.Unreachable)
	}
	fmt.Fprintln(e.stdout)
}
