package render

import (
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
)

// A Run is a stretch of an original text that a change treats alike: whole lines, or a part of one line.
type Run struct {
	branch.LineRange
	Text                string
	Part                bool
	WasVisible, Visible bool
}

// Patches cuts the original text of each change into runs.
func (v *View) Patches(changes []Change) ([][]Run, error) {
	indexes := make([]int, len(changes))
	for i, change := range changes {
		indexes[i] = change.Index
	}
	texts, err := v.Session.Texts(indexes...)
	if err != nil {
		return nil, fmt.Errorf("read the changed results: %w", err)
	}
	patches := make([][]Run, len(changes))
	parallel.For(len(changes), func(i int) {
		if !changes[i].StoredOutput {
			patches[i] = runsOf(texts[i], visibleIn(texts[i], changes[i].Before), visibleIn(texts[i], changes[i].After))
		}
	})
	for i, change := range changes {
		if !change.StoredOutput {
			continue
		}
		output, err := v.Session.Repo().ReadText(change.ID)
		if err != nil {
			return nil, fmt.Errorf("read the stored output %s: %w", change.ID.Short(), err)
		}
		whole := visibleIn(output, branch.Decision{})
		if change.After.Action == branch.Expand {
			patches[i] = runsOf(output, visibleInOutput(output, change.Before, texts[i]), whole)
		} else {
			patches[i] = runsOf(output, whole, visibleInOutput(output, change.After, texts[i]))
		}
	}
	return patches, nil
}

// runsOf cuts a text wherever what is visible of it changes, before or after.
func runsOf(text string, before, after visibility) (runs []Run) {
	index := 0
	// runStart is where the last run of whole lines starts in the text.
	runStart := 0
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		for start := 0; start < len(line); {
			run := firstRun(line, index, start, before, after)
			start += len(run.Text)
			if len(runs) > 0 && runs[len(runs)-1].joins(run) {
				last := &runs[len(runs)-1]
				last.Last = run.Last
				last.Text = text[runStart:end]
				continue
			}
			runs = append(runs, run)
			runStart = end - len(line)
		}
		index++
	}
	return runs
}

// firstRun returns the run that starts at an offset in one line, and ends with that line at the latest.
func firstRun(line string, index, start int, before, after visibility) Run {
	run := Run{
		LineRange:  branch.LineRange{First: index + 1, Last: index + 1},
		WasVisible: before.at(index, start),
		Visible:    after.at(index, start),
	}
	end := min(before.nextChange(index, start, len(line)), after.nextChange(index, start, len(line)))
	run.Text = line[start:end]
	run.Part = len(run.Text) < len(line)
	return run
}

func (r Run) joins(next Run) bool {
	wholeLines := !r.Part && !next.Part
	return wholeLines && r.WasVisible == next.WasVisible && r.Visible == next.Visible
}
