package logs

import (
	"bytes"
	"slices"
	"sort"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/judge/call"
)

// This file finds the lines without which the rest would mislead. They stay even if they look like noise.

// keepSpans keeps the pieces that overlap the spans.
func keepSpans(window []piece, spans []call.Span) {
	for _, span := range spans {
		first := sort.Search(len(window), func(i int) bool { return window[i].End > int64(span.Start) })
		for i := first; i < len(window) && window[i].Start < int64(span.End); i++ {
			window[i].raise(keepScore)
		}
	}
}

// keepEnding keeps the lines of a log's last window that say how the command ended.
func keepEnding(window []piece) {
	// Ending reads each line anew, so it gets only the last ones, and the last few above them that it may pick.
	const lastPieces, mostPieces = 100, 200
	var picked []*piece
	for i := len(window) - 1; i >= 0 && len(picked) < mostPieces; i-- {
		p := &window[i]
		isOverdrawn := p.has(redrawn) && len(picked) > 0
		if p.has(blank) || isOverdrawn {
			continue
		}
		if len(picked) < lastPieces || p.has(errorLine|totals|failedExit) {
			picked = append(picked, p)
		}
	}
	slices.Reverse(picked)
	lines := make([]string, len(picked))
	for i, p := range picked {
		lines[i] = string(p.Text)
	}
	for _, i := range FindEnding(lines, false).Lines {
		picked[i].raise(endingScore)
	}
}

// A state is what a line says of a test or a job.
type state uint8

const (
	noState state = iota
	stateUnfinished
	statePassed
	stateFailed
)

// keepVerdicts keeps the last line about each test or job whose state changes, as in a watched run or after a retry.
// With "✓ deploy" hidden as a passing test, an earlier "* deploy" or "✗ deploy" would read as the outcome.
func keepVerdicts(window []piece) {
	states := map[uint64]state{}
	verdicts := map[uint64]*piece{}
	for i := range window {
		p := &window[i]
		now := p.state()
		// Most logs are passes with nothing to overrule.
		if now == noState || now == statePassed && len(states) == 0 {
			continue
		}
		subject := subjectOf(p.Text)
		before := states[subject]
		if subject == 0 || before == noState && now == statePassed {
			continue
		}
		states[subject] = now
		if before != noState && before != now {
			verdicts[subject] = p
		}
	}
	for _, p := range verdicts {
		p.raise(verdictScore)
	}
}

func (p *piece) state() state {
	switch {
	case p.has(testStart | overflow | blank):
		return noState
	case p.has(passingTest | looksPassed):
		return statePassed
	case p.has(errorLine):
		return stateFailed
	}
	mark, _ := cutField(bytes.TrimSpace(withoutTimestamp(p.Text)))
	switch first, size := utf8.DecodeRune(mark); {
	case size != len(mark):
		return noState
	case first == 'X':
		return stateFailed
	case first == '*', first == '-', first >= utf8.RuneSelf && unicode.IsSymbol(first): // a bullet or a spinner
		return stateUnfinished
	}
	return noState
}

// subjectOf hashes what a line is about: its words and numbers, without those that give a state or a duration.
// It returns zero if nothing else is left.
func subjectOf(line []byte) uint64 {
	line = withoutTimestamp(line)
	if endsWithAny(bytes.TrimSpace(line), "%]") {
		line = line[:max(0, bytes.LastIndexByte(line, '['))] // how far pytest has got
	}
	var subject uint64
	for field := range bytes.FieldsSeq(line) {
		if _, isDuration := seconds(field); isDuration {
			continue
		}
		word := bytes.Trim(field, "()[]:")
		if bytes.ContainsFunc(word, isWordy) && !givesState(word) {
			subject = mix(subject, xxh3.Hash(word))
		}
	}
	return subject
}

// givesState recognises words such as "FAILED" and "ok", and the "X" and "in" of "X deploy in 6s".
func givesState(word []byte) bool {
	if string(word) == "X" || string(word) == "in" {
		return true
	}
	hash, end := scanWord(word, 0)
	return end == len(word) && plainLexicon().find(hash).role.is(success|failure|negation)
}
