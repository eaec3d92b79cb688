package gain

import (
	"cmp"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
)

// A Grouping says what the groups of a [Report] have in common.
type Grouping string

// The groupings. A day is one of the local time zone, and a project is a working folder.
const (
	ByDay     Grouping = "day"
	ByProject Grouping = "project"
	ByModel   Grouping = "model"
	ByAgent   Grouping = "agent"
)

// Unknown names the group of the requests whose day, project, model or agent is not recorded.
const Unknown = "unknown"

// A Group is the savings of one day, project, model or agent.
type Group struct {
	Name string `json:"name"`
	Savings
}

type groups struct {
	by     Grouping
	byName map[string]*Savings
	// ungrouped takes what is added when there is no grouping.
	ungrouped Savings
	// day is the one that was last asked for. Most requests fall on the same day as the one before.
	day              string
	dayStart, dayEnd int64
}

func newGroups(by Grouping) *groups { return &groups{by: by, byName: map[string]*Savings{}} }

// of returns the savings of a request's group.
func (g *groups) of(source *branch.Source, model string, millis int64) *Savings {
	var name string
	switch g.by {
	case ByDay:
		name = g.dayOf(millis)
	case ByProject:
		name = source.Folder
	case ByModel:
		name = model
	case ByAgent:
		name = AgentOf(source)
	default:
		return &g.ungrouped
	}
	name = cmp.Or(name, Unknown)
	if g.byName[name] == nil {
		g.byName[name] = &Savings{}
	}
	return g.byName[name]
}

// AgentOf names the agent that a branch is of: the one that feeds it, or else the one whose transcript it holds.
func AgentOf(source *branch.Source) string { return cmp.Or(source.Host, string(source.Format)) }

func (g *groups) dayOf(millis int64) string {
	if millis <= 0 {
		return ""
	}
	if millis < g.dayStart || millis >= g.dayEnd {
		year, month, day := time.UnixMilli(millis).Date()
		g.day = time.UnixMilli(millis).Format(time.DateOnly)
		g.dayStart = time.Date(year, month, day, 0, 0, 0, 0, time.Local).UnixMilli()
		g.dayEnd = time.Date(year, month, day+1, 0, 0, 0, 0, time.Local).UnixMilli()
	}
	return g.day
}

func (g *groups) list() (list []Group) {
	for name, savings := range g.byName {
		list = append(list, Group{name, *savings})
	}
	slices.SortFunc(list, func(a, b Group) int {
		if g.by == ByDay {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Or(cmp.Compare(b.SpentDollars, a.SpentDollars), cmp.Compare(a.Name, b.Name))
	})
	return list
}
