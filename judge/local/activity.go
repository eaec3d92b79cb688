package local

import (
	"fmt"
	"path"
	"strings"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
)

const (
	// never is the age of what has not happened.
	never = 1 << 12
	// lately is for how many requests a file counts as in use, and a failure as recent.
	lately = 40
	// farBack is how many requests ago a term must have been seen for a sweep to have endangered it.
	farBack = 7
)

// A history is what has happened around an open item.
type history struct {
	// prompts, results and repeats count the later prompts, results, and results of the same call.
	prompts, results, repeats        int
	editsBefore, editsAfter, rereads int
	// editAge and touchAge are the ages of the newest edit of its files and the newest call that names one.
	editAge, touchAge int
	// edits counts the later edits of any file.
	edits int
	// farUses counts the terms that the agent took from it long after it came.
	farUses int
	// names and quotes count the terms at risk that it is the newest to hold.
	names, quotes int
	// used and heat are the share of its lines that have been mentioned, and their mean heat.
	used, heat, topical uint8
	fileTopic           topicality
	fileType            uint8
}

// pace is what the session as a whole has been doing.
type pace struct {
	requests, promptAge, recentEdits, editAge int
	// farNames and farEdits count the replies and edits that used a term from far back, and nearEdits the other edits.
	farNames, farEdits, nearEdits int
	// refetches counts the recalls, and the reads that asked again for a file that had not been edited.
	recalls, refetches int
	// patches counts the edits in Codex's format, which quotes lines around a change.
	patches int
}

// followActivity works out the pace of the session and the history of each open item.
func (x *index) followActivity() {
	const recent = 20
	x.pace.promptAge = never
	x.pace.editAge = never
	// touches lists the calls that name each file, and lastRead holds the age of each read.
	touches := map[string][]int{}
	lastRead := map[string]int{}
	for i := range x.entries {
		e := &x.entries[i]
		x.pace.requests = max(x.pace.requests, e.Age)
		switch e.Kind {
		case judge.Prompt:
			x.pace.promptAge = e.Age
		case judge.Invocation:
			for _, file := range e.Call.Files {
				touches[call.BaseName(file)] = append(touches[call.BaseName(file)], i)
			}
			switch e.Call.Action {
			case call.Edit:
				x.pace.editAge = e.Age
				x.pace.recentEdits += count(e.Age < recent)
				x.pace.patches += count(strings.Contains(e.Text, "*** Begin Patch"))
			case call.Recall:
				x.pace.recalls++
			case call.Read:
				age, again := lastRead[e.Call.Identity]
				x.pace.refetches += count(again && age-e.Age >= farBack && age < x.pace.editAge)
				lastRead[e.Call.Identity] = e.Age
			}
		}
	}
	x.fillHistories(touches)
}

// fillHistories goes from the newest item to the oldest, and notes what came after each open one.
func (x *index) fillHistories(touches map[string][]int) {
	var prompts, results, edits int
	later := map[string]int{}
	for i := len(x.entries) - 1; i >= 0; i-- {
		e := &x.entries[i]
		if e.Open {
			e.history = history{
				prompts: prompts, results: results, edits: edits, repeats: later[e.Call.Identity],
				farUses: e.history.farUses, editAge: never, touchAge: never,
			}
			x.followFiles(i, touches)
		}
		prompts += count(e.Kind == judge.Prompt)
		results += count(e.Kind == judge.Result)
		edits += count(e.Kind == judge.Invocation && e.Call.Action == call.Edit)
		if e.Kind == judge.Result && e.Call.Identity != "" {
			later[e.Call.Identity]++
		}
	}
}

func (x *index) followFiles(item int, touches map[string][]int) {
	// The limits keep the work linear where one file is touched again and again.
	const mostFiles, mostTouches = 8, 64
	h := &x.entries[item].history
	files := x.entries[item].Call.Files
	for _, file := range files[:min(len(files), mostFiles)] {
		if topic := x.topics.ofText(call.BaseName(file)); topic.mean >= h.fileTopic.mean {
			h.fileTopic = topic
			h.fileType = fileType(file)
		}
		others := touches[call.BaseName(file)]
		for _, other := range others[max(0, len(others)-mostTouches):] {
			touch := &x.entries[other]
			if !touch.Call.Names(file) {
				continue
			}
			h.touchAge = min(h.touchAge, touch.Age)
			switch {
			case touch.Call.Action == call.Edit:
				h.editAge = min(h.editAge, touch.Age)
				h.editsBefore += count(other < item)
				h.editsAfter += count(other > item)
			case touch.Call.Action == call.Read && other > item:
				h.rereads++
			}
		}
	}
}

// fileType tells prose, data, tests and other code apart, by numbers that are inputs of the model.
func fileType(file string) uint8 {
	switch path.Ext(file) {
	case ".md", ".mdx", ".txt", ".rst", ".html":
		return 1
	case ".json", ".yaml", ".yml", ".toml", ".lock", ".xml", "":
		return 2
	}
	if lower := strings.ToLower(file); strings.Contains(lower, "test") || strings.Contains(lower, "spec") {
		return 3
	}
	return 4
}

// Reason says why an open item has lost its worth.
func (s *Scores) Reason(item int) string {
	e := &s.entries[item]
	switch read := e.Call.Action == call.Read; {
	case read && e.history.editsAfter > 0:
		return "its file was edited since"
	case read && e.history.rereads > 0:
		return "its file was read again"
	case e.history.repeats > 0:
		return "its call was repeated"
	case e.Age == 1:
		return "1 request old"
	}
	return fmt.Sprintf("%d requests old", e.Age)
}
