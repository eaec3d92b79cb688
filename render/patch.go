package render

import (
	"strings"

	"github.com/jevctx/jevctx/branch"
)

// A Run is consecutive lines of an original text that fared alike in a change.
type Run struct {
	branch.LineRange
	Text                string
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
		return nil, err
	}
	patches := make([][]Run, len(changes))
	for i, change := range changes {
		text := texts[i]
		before, after := Visible(change.Before, branch.CountLines(text)), Visible(change.After, branch.CountLines(text))
		if change.StoredOutput {
			if text, err = v.Session.Repo().ReadText(change.ID); err != nil {
				return nil, err
			}
			shown := texts[i]
			before, after = Visible(branch.Decision{}, branch.CountLines(text)), linesShown(text, change.After, shown)
			if change.After.Action == branch.Expand {
				before, after = linesShown(text, change.Before, shown), before
			}
		}
		patches[i] = runsOf(text, before, after)
	}
	return patches, nil
}

// Visible reports, for each line of an item's text, whether a decision leaves it in view.
func Visible(decision branch.Decision, lines int) []bool {
	visible := make([]bool, lines)
	kept := decision.Kept
	if !decision.Hides() {
		kept = []branch.LineRange{{First: 1, Last: lines}}
	}
	for _, run := range kept {
		for line := run.First; line <= min(run.Last, lines); line++ {
			visible[line-1] = true
		}
	}
	return visible
}

// linesShown finds the lines of a stored output that the model sees, when a hook chose them and the host kept only those.
func linesShown(output string, decision branch.Decision, inTranscript string) []bool {
	if decision.Hides() {
		inTranscript = decision.Shown
	}
	remaining := map[string]int{}
	for line := range strings.Lines(inTranscript) {
		remaining[strings.TrimSpace(line)]++
	}
	var visible []bool
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		visible = append(visible, remaining[line] > 0)
		remaining[line]--
	}
	return visible
}

func runsOf(text string, before, after []bool) []Run {
	var runs []Run
	number, start, end := 0, 0, 0
	for line := range strings.Lines(text) {
		was, is := before[number], after[number]
		number++
		if last := len(runs) - 1; last < 0 || runs[last].WasVisible != was || runs[last].Visible != is {
			runs, start = append(runs, Run{LineRange: branch.LineRange{First: number}, WasVisible: was, Visible: is}), end
		}
		end += len(line)
		run := &runs[len(runs)-1]
		run.Last, run.Text = number, text[start:end]
	}
	return runs
}
