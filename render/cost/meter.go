package cost

import (
	"fmt"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/settings"
)

// A Meter measures one state of a session as its provider would. It reads no text.
//
// Its model goes by the settings, then by what the session has recorded, and then by [Lookup].
type Meter struct {
	Model
	// Prefix is the tokens that come before the history in every request: the system prompt and the tools.
	Prefix float64

	session *branch.Session
	config  settings.Settings
	// recent holds the latest requests, and ends with the request that comes next.
	recent []RecordedRequest
	// scale is the provider's tokens for each estimated one.
	scale float64
	// The requests of the live context are numbered from 0. sentBy holds, for each item, the first that sent it.
	sentBy []int32
	next   int
}

// learnedRecords is how many records a meter learns from, so that its work does not grow with the session.
const learnedRecords = 600

// NewMeter returns the meter of a session.
func NewMeter(s *branch.Session, config settings.Settings) *Meter {
	m := &Meter{session: s, config: config}
	m.recent = requestsIn(s, max(0, len(s.Entries)-learnedRecords))
	m.Model = m.modelOf(s.Context().Model, s.Context().Provider, m.recent)
	m.scale = m.learnScale()
	m.Prefix = m.learnPrefix()

	items := s.Items()
	m.sentBy = make([]int32, len(items))
	for i := range items {
		startsReply := i > 0 && items[i].Role == transcript.Assistant && items[i-1].Role != transcript.Assistant
		if startsReply {
			m.next++
		}
		m.sentBy[i] = int32(m.next)
	}
	return m
}

// Next returns the number of the request that comes next, which is how many the live context has made.
func (m *Meter) Next() int { return m.next }

// SentBy returns the number of the first request that sent an item.
func (m *Meter) SentBy(item int) int { return int(m.sentBy[item]) }

// Age counts the requests that have sent an item.
func (m *Meter) Age(item int) int { return m.next - m.SentBy(item) }

// Window returns the most tokens that a request may hold, or zero if that is not known.
// Some routes and settings give a model a larger window than the listed one, which a larger request then shows.
func (m *Meter) Window() float64 {
	for r := range m.recent {
		if usage := &m.recent[r].Usage; !usage.Summed && float64(usage.Input()) > m.window {
			return 0
		}
	}
	return m.window
}

// Cold says why a request at the given time will find none of the history in the cache, or is empty if it will.
// The zero time stands for that of the newest message.
func (m *Meter) Cold(now time.Time) string {
	if len(m.recent) < 2 {
		return ""
	}
	last := &m.recent[len(m.recent)-2]
	next := &m.recent[len(m.recent)-1]
	pause := next.Pause
	if !now.IsZero() && last.Time != 0 {
		pause = now.Sub(time.UnixMilli(last.Time))
	}
	switch {
	case m.Expired(pause):
		return fmt.Sprintf("the cache is cold after %s, as it lasts %s", formatDuration(pause), formatDuration(m.Lifetime))
	case next.Compacted:
		return "the cache is cold after the host's compaction"
	case next.newStart && newStartsMiss(m.recent):
		return "the cache is cold, as the client has changed its first messages"
	case last.Model != "" && last.Model != next.Model:
		return "the cache is cold for another model"
	case m.mostlyNew():
		return "a history that is mostly new counts as a cold cache"
	}
	return ""
}

// mostlyNew reports whether a body brings several times the requests that its branch had, as a first import does.
func (m *Meter) mostlyNew() bool {
	made := len(m.recent) - 1
	known := made
	for known > 0 && m.recent[known-1].bypassed {
		known--
	}
	return made > 3*known
}

// Cached returns how many leading items a request at the given time would read from the cache if nothing were changed.
// The items after them are written anyway, so a change to those costs nothing.
func (m *Meter) Cached(now time.Time) int {
	if m.Cold(now) != "" {
		return 0
	}
	items := m.session.Items()
	cached := m.session.Unseen()
	// Claude Code asks the provider to keep all thinking.
	keepsThinking := m.CarriesThinking || m.session.Source.Format == transcript.Claude
	if keepsThinking || !slices.ContainsFunc(items[cached:], isPrompt) {
		return cached
	}
	// The new prompt makes the provider drop the last turn's thinking, which is an edit of its own.
	for i := cached - 1; i >= 0 && !isPrompt(items[i]); i-- {
		if items[i].Kind == transcript.Thinking {
			cached = i
		}
	}
	return cached
}

func isPrompt(item branch.Item) bool { return item.Role == transcript.User && !item.Injected }
