package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
)

// Gain is what the page of 'jevctx gain' shows.
type Gain struct {
	// Summary holds labelled lines about the total, as the terminal shows them.
	Summary [][]string
	// Reports are of the same requests, each under another grouping.
	Reports []*gain.Report
}

type gainPage struct {
	Summary [][]string
	Tables  []gainTable
}

type gainTable struct {
	By gain.Grouping
	// Chart is only for days.
	Chart *chart
	Rows  []gainRow
	Total gain.Savings
}

type gainRow struct {
	gain.Group
	// Bar is in percent of the longest one.
	Bar []barPart
}

// A barPart is a stretch of one colour.
type barPart struct {
	Class       string
	Start, Size float64
}

// WriteGain writes a page with what was spent, beside what was saved.
func WriteGain(w io.Writer, g Gain) error {
	page := gainPage{Summary: g.Summary}
	for _, report := range g.Reports {
		if len(report.Groups) > 0 {
			page.Tables = append(page.Tables, tableOf(report))
		}
	}
	return write(w, "gain.html", page)
}

func tableOf(report *gain.Report) gainTable {
	table := gainTable{By: report.By, Total: report.Total}
	longest := longestBar(report.Groups)
	for _, group := range report.Groups {
		table.Rows = append(table.Rows, gainRow{group, barOf(group.Savings, 100/longest)})
	}
	if report.By == gain.ByDay {
		table.Chart = dayChart(report.Groups)
	}
	return table
}

// longestBar is in dollars, and above zero.
func longestBar(groups []gain.Group) float64 {
	longest := 0.01
	for _, group := range groups {
		longest = max(longest, group.SpentDollars, group.RawDollars)
	}
	return longest
}

// barOf draws what was spent, and after it what was saved. A loss is a part of what was spent.
func barOf(s gain.Savings, perDollar float64) []barPart {
	lowerBill := min(s.SpentDollars, s.RawDollars) * perDollar
	difference := barPart{Class: "saved", Start: lowerBill, Size: math.Abs(s.NetDollars) * perDollar}
	if s.NetDollars < 0 {
		difference.Class = "lost"
	}
	return []barPart{{Class: "spent", Size: lowerBill}, difference}
}

// dayChart gives each day a column at its place in time. It returns nil if no day is known.
func dayChart(groups []gain.Group) *chart {
	var dates []time.Time
	var days []gain.Group
	for _, group := range groups {
		if date, err := time.Parse(time.DateOnly, group.Name); err == nil {
			dates = append(dates, date)
			days = append(days, group)
		}
	}
	if len(days) == 0 {
		return nil
	}
	daysAfterFirst := func(date time.Time) float64 { return math.Round(date.Sub(dates[0]).Hours() / 24) }
	last := daysAfterFirst(dates[len(dates)-1])
	dateLabel := func(n float64) string { return dates[0].AddDate(0, 0, int(n)).Format("Jan 2") }
	dollarLabel := func(n float64) string { return strings.TrimSuffix(fmt.Sprintf("$%.2f", n), ".00") }
	c := &chart{
		Title:  "What was spent and saved on each day",
		YLabel: "dollars a day",
		Height: 200,
		X:      newAxis(0, last, 1, 4, dateLabel),
		Y:      newAxis(0, longestBar(days), 0.01, 5, dollarLabel),
	}
	// A column stands on the middle of its day, and the axis ends with the last one.
	c.X.Least = -0.5
	c.X.Most = last + 0.5
	c.X.Ticks = slices.DeleteFunc(c.X.Ticks, func(t tick) bool { return t.Value > last })
	width := min(max(80/(last+1), 0.3), 10) // in percent
	for i, day := range days {
		tip := day.Name + ": spent " + display.Dollars(day.SpentDollars) + ", saved " + display.Dollars(day.NetDollars)
		for _, part := range barOf(day.Savings, 1) {
			top := c.Down(part.Start + part.Size)
			c.Columns = append(c.Columns, column{
				Class:  part.Class,
				Tip:    tip,
				X:      c.Across(daysAfterFirst(dates[i])) - width/2,
				Y:      top,
				Width:  width,
				Height: c.Down(part.Start) - top,
			})
		}
	}
	return c
}
