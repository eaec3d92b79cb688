package report

import (
	"fmt"
	"math"
	"strings"
)

// A chart is what the "chart" template draws. Places across it are percentages and places down it are pixels,
// so that it fits any width while its text keeps its size.
type chart struct {
	Title, XLabel, YLabel string
	Height                float64
	X, Y                  axis
	Lines                 []line
	Dots                  []dot
	Columns               []column
}

// A column is a rectangle, which shows its tip under the pointer.
type column struct {
	Class, Tip          string
	X, Y, Width, Height float64
}

type line struct{ Class, Points string }

// A dot links to Target, if that is set. Its label stands to the right of the plot, at LabelY.
type dot struct {
	Class, Label, Tip, Target string
	X, Y, LabelY              float64
}

type axis struct {
	Ticks       []tick
	Least, Most float64
}

type tick struct {
	Value float64
	Label string
}

// newAxis covers the values from least to most in about mostSteps steps.
// A step is 1, 2 or 5 times a power of ten, and no less than leastStep.
func newAxis(least, most, leastStep, mostSteps float64, label func(float64) string) axis {
	most = max(most, least+leastStep)
	step := math.Pow(10, math.Floor(math.Log10((most-least)/mostSteps)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if (most-least)/(step*factor) <= mostSteps {
			step = max(step*factor, leastStep)
			break
		}
	}
	const roundingError = 1e-9
	first := math.Floor(least/step + roundingError)
	last := math.Ceil(most/step - roundingError)
	a := axis{Least: first * step, Most: last * step}
	for n := first; n <= last; n++ {
		a.Ticks = append(a.Ticks, tick{n * step, label(n * step)})
	}
	return a
}

func (a axis) share(value float64) float64 { return (value - a.Least) / (a.Most - a.Least) }

// Across returns where a value lies between the plot's left and right.
func (c chart) Across(x float64) float64 { return math.Round(1e4*c.X.share(x)) / 100 }

// Down returns how far a value lies below the plot's top.
func (c chart) Down(y float64) float64 { return math.Round(10*c.Height*(1-c.Y.share(y))) / 10 }

// addLine draws a line through the points that at returns.
func (c *chart) addLine(class string, count int, at func(i int) (x, y float64)) {
	var points strings.Builder
	for i := range count {
		x, y := at(i)
		fmt.Fprintf(&points, "%g,%g ", c.Across(x), c.Down(y))
	}
	// A second point makes a line of one visible.
	c.Lines = append(c.Lines, line{class, strings.Repeat(points.String(), max(1, 3-count))})
}

const labelHeight = 20

// spreadLabels gives each label a line of its own, as near to its dot as the others allow.
// The dots are in order from the bottom up.
func (c *chart) spreadLabels() {
	limit := c.Height
	for i := range c.Dots {
		c.Dots[i].LabelY = min(c.Dots[i].Y, limit)
		limit = c.Dots[i].LabelY - labelHeight
	}
	limit = 0
	for i := len(c.Dots) - 1; i >= 0; i-- {
		c.Dots[i].LabelY = max(c.Dots[i].LabelY, limit)
		limit = c.Dots[i].LabelY + labelHeight
	}
}
