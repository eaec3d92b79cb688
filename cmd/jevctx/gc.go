package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/jevctx/jevctx/branch/upkeep"
	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/render/display"
)

type gcCmd struct {
	OlderThan ageFlag  `placeholder:"AGE" help:"Forget sessions and outputs unchanged for this long, such as 12h, 30d or 8w."`
	MaxSize   sizeFlag `placeholder:"SIZE" help:"Keep only the newest that fit in this size, such as 500MB or 2GiB."`
	Forget    []string `placeholder:"ID" help:"Forget a stored command output."`
	DryRun    bool     `short:"n" help:"Change nothing. List what would be forgotten, and what is the only copy."`
	JSON      bool     `name:"json" help:"Print JSON."`
}

func (*gcCmd) Help() string {
	return `With no flag it forgets nothing but deleted branches. What it drops is gone from the disk. Agents can carry on while it runs.

Examples:

  jevctx gc
  jevctx gc --older-than 90d --dry-run
  jevctx gc --max-size 500MB`
}

// An ageFlag is a whole number of seconds, hours, days or weeks.
type ageFlag struct{ *time.Duration }

func (a *ageFlag) UnmarshalText(text []byte) error {
	const day = 24 * time.Hour
	units := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}
	number := strings.TrimRight(string(text), "smhdw")
	unit := units[string(text[len(number):])]
	count, err := strconv.ParseUint(number, 10, 63)
	if err != nil || unit == 0 {
		return fmt.Errorf("%q is not an age such as 12h, 30d or 8w", text)
	}
	// "6m" could as well be months, and taking it for minutes would forget everything.
	if unit == time.Minute {
		return fmt.Errorf("%q could be minutes or months; use s, h, d or w", text)
	}
	a.Duration = new(min(time.Duration(count), math.MaxInt64/unit) * unit)
	return nil
}

type sizeFlag int64

func (s *sizeFlag) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	// A bare number is more likely a slip than a count of bytes, and would forget everything.
	hasUnit := strings.ContainsFunc(string(text), unicode.IsLetter)
	if err != nil || !hasUnit || size == 0 {
		return fmt.Errorf("%q is not a size such as 500MB or 2GiB", text)
	}
	*s = sizeFlag(min(size, math.MaxInt64))
	return nil
}

func (c *gcCmd) Run(ctx context.Context, e *env) error {
	keep := upkeep.Retention{MaxSize: int64(c.MaxSize), Outputs: c.Forget, DryRun: c.DryRun}
	if c.OlderThan.Duration != nil {
		keep.Before = time.Now().Add(-*c.OlderThan.Duration)
	}
	result, err := upkeep.Collect(ctx, e.repo.Store, keep)
	if !c.DryRun {
		for _, forgotten := range result.Forgotten {
			err = cmp.Or(err, hooks.Forget(e.repo.Store.Dir(), forgotten.Session))
		}
	}
	if err == nil && c.JSON {
		return e.printJSON(result)
	}
	// What was forgotten before a failure is listed too.
	verb := "forgot"
	if c.DryRun {
		verb = "would forget"
	}
	printForgotten(e, verb, result.Forgotten)
	if err == nil {
		c.printSummary(e, result)
	}
	return err
}

func (c *gcCmd) printSummary(e *env, result *upkeep.Collection) {
	for _, session := range slices.Sorted(maps.Keys(result.Ancestors)) {
		e.say("The text of %s stays, as part of the history of branch %s.", session, result.Ancestors[session])
	}
	if result.Named > 0 {
		e.say("Kept %s past the limit, which a kept session or output names.", display.Counted(result.Named, "text"))
	}
	size := func(n int64) string { return humanize.Bytes(uint64(n)) }
	dropped := display.Counted(result.Dropped, "object")
	if c.DryRun {
		fmt.Fprintf(e.stdout, "would drop %s, about %s of %s\n", dropped, size(result.DroppedBytes), size(result.SizeBefore))
		return
	}
	fmt.Fprintf(e.stdout, "dropped %s, %s → %s\n", dropped, size(result.SizeBefore), size(result.SizeAfter))
	// Someone who has just deleted a branch may think that its outputs went with it.
	if result.Outputs > 0 && result.Dropped > 0 && len(result.Forgotten) == 0 {
		outputs := display.Counted(result.Outputs, "stored command output")
		e.say("Kept %s, which only --older-than, --max-size and --forget remove.", outputs)
	}
}

func printForgotten(e *env, verb string, all []upkeep.Forgotten) {
	rows := make([][]string, len(all))
	for i, forgotten := range all {
		rows[i] = []string{verb + " " + forgotten.Kind, forgotten.Name, display.Ago(forgotten.Time), "", forgotten.Source}
		if forgotten.OnlyCopy != "" {
			rows[i][3] = "only copy: " + forgotten.OnlyCopy
		}
	}
	columns := []column{{}, {paint: e.out.green}, {}, {paint: e.out.red}, {flexible: true, paint: e.out.faint}}
	printTable(e.stdout, columns, rows)
}
