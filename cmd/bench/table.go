package main

import (
	"fmt"
	"strings"
	"time"
)

// A row is one line of the table.
type row struct {
	name, figure string
	memory       int64
	beside       string
	ratio        float64
	limits
	// memoryRatio is set where memory is held to the same ratio as time.
	memoryRatio float64
}

// limits are a row's targets. Zero is none.
type limits struct {
	maxRatio  float64
	maxMemory int64
}

func (r row) print() {
	var targets []string
	if r.maxRatio > 0 {
		targets = append(targets, fmt.Sprintf("≤ %g", r.maxRatio))
	}
	if r.maxMemory > 0 {
		targets = append(targets, "< "+megabytes(r.maxMemory))
	}
	target := strings.Join(targets, ", ")
	tooSlow := r.maxRatio > 0 && max(r.ratio, r.memoryRatio) > r.maxRatio
	tooLarge := r.maxMemory > 0 && r.memory >= r.maxMemory
	if tooSlow || tooLarge {
		target += " **missed**"
	}
	ratio := ""
	if r.ratio > 0 {
		ratio = fmt.Sprintf("%.2f", r.ratio)
	}
	if r.memoryRatio > 0 {
		ratio += fmt.Sprintf(", memory %.1f", r.memoryRatio)
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.name, r.figure, megabytes(r.memory), r.beside, ratio, target)
}

func megabytes(size int64) string {
	if size == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f MB", float64(size)/1e6)
}

func clock(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

// A rival is what a job is measured beside.
type rival struct {
	name string
	job
}

func versus(name string, ours cost, rival string, theirs cost, target limits) row {
	return row{
		name: name, figure: clock(ours.time), memory: ours.memory, limits: target,
		beside: rival + ", " + clock(theirs.time), ratio: ours.time.Seconds() / theirs.time.Seconds(),
	}
}

// compare prints a row if it is wanted. Only then is setUp called, since some inputs take long to make.
func (b *bench) compare(name string, target limits, setUp func() (job, rival)) {
	if !b.Only.MatchString(name) {
		return
	}
	if b.comparesBuilds() {
		b.compareBuilds(name, func() job {
			ours, _ := setUp()
			return ours
		})
		return
	}
	ours, other := setUp()
	costs := b.measure(ours, other.job)
	versus(name, costs[0], other.name, costs[1], target).print()
}
