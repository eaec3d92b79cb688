// Package settings defines every setting once, and resolves them from flags,
// JEVCTX_* variables, the branch and the user's file, in that order.
package settings

import (
	"time"
)

// The values of the settings that offer a choice.
const (
	ModeOn      = "on"
	ModeObserve = "observe"
	ModeOff     = "off"

	JudgeLocal = "local"
	JudgeJev   = "jev"
	JudgeNone  = "none"

	ScopeResults   = "results"
	ScopeExchanges = "exchanges"
	ScopeAll       = "all"

	// SweepsAuto sweeps wherever the agent loses nothing by it. SweepsOn also has Claude Code compact where it has no
	// proxy, which ends its earlier checkpoints. SweepsCold is SweepsOn, but only when the prompt cache is cold.
	SweepsAuto = "auto"
	SweepsOn   = "on"
	SweepsCold = "cold"
	SweepsOff  = "off"

	SkillsOff    = "off"
	SkillsHint   = "hint"
	SkillsSearch = "search"
)

// Settings are the values in force for one call. A zero budget, lifetime or price means that none was set.
type Settings struct {
	Mode, Judge, Scope, Skills string
	Threshold, SkillFloor      float64
	Buffer, Budget             int
	Protect                    []string
	CacheTTL, JevTimeout       time.Duration
	// CacheRead and CacheWrite are multiples of the input price.
	CacheRead, CacheWrite float64
	Compaction, KeepWarm  bool
	Sweeps                string
	JevURL, JevModel      string
	// Model is the one whose prices and cache apply, in place of the one that a session names.
	Model string
}
