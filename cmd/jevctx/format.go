package main

import (
	"time"

	"github.com/jevctx/jevctx/render/display"
)

var inert, compact, counted, sizeChange = display.Inert, display.Compact, display.Counted, display.SizeChange

func ago(moment time.Time) string {
	switch since := time.Since(moment); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return counted(int(since.Minutes()), "minute") + " ago"
	case since < 48*time.Hour:
		return counted(int(since.Hours()), "hour") + " ago"
	}
	return moment.Local().Format(time.DateOnly)
}
