package report

import (
	"fmt"
	"sort"
	"strings"

	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
)

// A section is one request: the prompt that led to it, the reply, and the results of the reply's calls.
type section struct {
	Anchor, Title, Facts string
	// Event is a key of events, or empty.
	Event, Notice string
	Messages      []*message
}

var events = map[string]string{
	"compaction": "The agent compacted its history before this request.",
	"sweep":      "A sweep changed earlier text before this request.",
	"recall":     "This request brought recalled text, and would not have been made without jevctx.",
}

func eventOf(request *cost.Entry) string {
	switch {
	case request.Compacted:
		return "compaction"
	case request.Swept:
		return "sweep"
	case request.Recall:
		return "recall"
	}
	return ""
}

func anchorOf(index int) string { return fmt.Sprint("r", index+1) }

func factsOf(request *cost.Entry) string {
	without := request.Without.Input
	if request.Recall {
		without = request.With.Input
	}
	facts := []string{display.SizeChange(int(without), int(request.With.Input))}
	if _, bill := request.Bills(); request.Model.Input > 0 {
		facts = append(facts, display.Dollars(bill*request.Model.Input/1e6))
	}
	return strings.Join(facts, ", ")
}

// sectionsOf gives every request a section, so that every point of the chart leads somewhere.
func sectionsOf(requests []cost.Entry, messages []*message) []section {
	sections := make([]section, len(requests)+1)
	for i := range requests {
		event := eventOf(&requests[i])
		sections[i] = section{
			Anchor: anchorOf(i),
			Title:  fmt.Sprint("Request ", i+1),
			Facts:  factsOf(&requests[i]),
			Event:  event,
			Notice: events[event],
		}
	}
	sections[len(requests)] = section{Anchor: "next", Title: "Next request"}
	for _, m := range messages {
		place := sort.Search(len(requests), func(i int) bool { return requests[i].Record > m.record })
		if m.inReply {
			place = max(0, place-1)
		}
		sections[place].Messages = append(sections[place].Messages, m)
	}
	if len(sections[len(requests)].Messages) == 0 {
		return sections[:len(requests)]
	}
	return sections
}

// sizeChart plots the size of each request as it was sent, and as it would have been without jevctx.
func sizeChart(requests []cost.Entry) chart {
	whole := make([]float64, len(requests))
	var most float64
	for i, request := range requests {
		whole[i] = request.Without.Input
		if request.Recall && i > 0 {
			// Without jevctx there was no such request, so that line stays level.
			whole[i] = whole[i-1]
		}
		most = max(most, whole[i], request.With.Input)
	}
	label := func(n float64) string {
		return strings.NewReplacer(".0k", "k", ".00M", "M").Replace(display.Compact(int(n)))
	}
	c := chart{
		Title:  "Size of each request, with and without jevctx",
		XLabel: "request",
		YLabel: "tokens",
		Height: 200,
		X:      newAxis(0, float64(len(requests)), 1, 6, label),
		Y:      newAxis(0, most, 1, 5, label),
	}
	c.addLine("whole", len(requests), func(i int) (x, y float64) { return float64(i + 1), whole[i] })
	c.addLine("pruned", len(requests), func(i int) (x, y float64) { return float64(i + 1), requests[i].With.Input })
	for i := range requests {
		if event := eventOf(&requests[i]); event != "" {
			c.Dots = append(c.Dots, dot{
				Class:  event,
				X:      c.Across(float64(i + 1)),
				Y:      c.Down(requests[i].With.Input),
				Target: anchorOf(i),
				Tip:    fmt.Sprintf("Request %d, %s: %s", i+1, event, factsOf(&requests[i])),
			})
		}
	}
	return c
}
