package report

import (
	"fmt"
	"math"
	"strings"
)

// The plot area, in the units of the SVG's view box in frame.html.
const plotLeft, plotRight, plotTop, plotBottom = 56.0, 940.0, 16.0, 260.0

// A chart is what the "chart" template draws.
type chart struct {
	Title, XLabel, YLabel string
	X, Y                  axis
	Lines                 []line
	Marks                 []mark
}

type line struct{ Class, Points string }

// A mark is a point that a reader can focus. It links to Target, if that is set.
type mark struct {
	Class, Label, Tip, Target string
	X, Y                      float64
}

type axis struct {
	Ticks          []tick
	most, from, to float64
}

type tick struct {
	At    float64
	Label string
}

// newAxis runs from zero to at least most, in steps of 1, 2 or 5 times a power of ten, none below leastStep.
func newAxis(most, leastStep, from, to float64, label func(float64) string) axis {
	const ticks = 6
	most = max(most, leastStep)
	step := math.Pow(10, math.Floor(math.Log10(most/ticks)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if most/(step*factor) <= ticks {
			step = max(step*factor, leastStep)
			break
		}
	}
	steps := int(math.Ceil(most/step - 1e-9))
	a := axis{most: float64(steps) * step, from: from, to: to}
	for i := range steps + 1 {
		a.Ticks = append(a.Ticks, tick{a.place(float64(i) * step), label(float64(i) * step)})
	}
	return a
}

func (a axis) place(value float64) float64 {
	return math.Round(10*(a.from+value/a.most*(a.to-a.from))) / 10
}

// addLine draws a line through the points that at returns.
func (c *chart) addLine(class string, count int, at func(i int) (x, y float64)) {
	var points strings.Builder
	for i := range count {
		x, y := at(i)
		fmt.Fprintf(&points, "%g,%g ", c.X.place(x), c.Y.place(y))
	}
	c.Lines = append(c.Lines, line{class, points.String()})
}
