package cost

import (
	"cmp"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// Binds reports whether an edit to a session's history would cost it reasoning.
func Binds(s *branch.Session) bool {
	isThinking := func(item branch.Item) bool { return item.Kind == transcript.Thinking }
	isSigned := func(item branch.Item) bool { return item.Signature != "" }
	for _, model := range modelsOf(s) {
		// A model that is known to bind its reasoning does so even if the transcript has lost the signatures.
		isBound := isThinking
		if model.family == unknownFamily {
			isBound = isSigned
		}
		if model.BindsReasoning && slices.ContainsFunc(s.Items(), isBound) {
			return true
		}
	}
	return false
}

// CanDropThinking reports whether a request of the session is known to be valid without the thinking of finished turns.
// A signature does not tell: DeepSeek signs its thinking as Anthropic does, and refuses a request that lacks it.
func CanDropThinking(s *branch.Session) bool {
	known := knownModelsOf(s)
	if len(known) == 0 {
		// Thinking that has gone already must stay away, since it may be bound to a history that is no longer sent.
		return hasDroppedThinking(s)
	}
	return !slices.ContainsFunc(known, func(m Model) bool { return !m.acceptsLessThinking(s.Source.Format) })
}

// MayRefuseEdits reports whether a change before the session's signed thinking may get its request refused, whatever
// is done with the thinking. An unknown model behind Anthropic's API may be a Claude, which refuses the blocks after
// an edit, or a DeepSeek, which refuses a request without them.
func MayRefuseEdits(s *branch.Session) bool {
	if len(knownModelsOf(s)) > 0 || hasDroppedThinking(s) {
		return false
	}
	return slices.ContainsFunc(s.Items(), func(item branch.Item) bool { return item.Anthropic })
}

// acceptsLessThinking reports whether the model takes a request, written from a format, without its earlier thinking.
func (m *Model) acceptsLessThinking(format transcript.Format) bool {
	switch m.family {
	case claudeFamily:
		return true
	case gptFamily:
		// OpenAI refuses a call that keeps its id without its reasoning, and Pi and OpenCode keep the ids.
		return format == transcript.Codex || format == transcript.Chat
	}
	return false
}

// modelsOf returns the model that the session names, and the one that its settings name, if any.
// Either may be the one that answers, so the rules of both apply.
func modelsOf(s *branch.Session) []Model {
	models := []Model{Lookup(s.Context().Model, "")}
	if set := cmp.Or(s.Source.ModelSetting, s.Settings["model"]); set != "" {
		models = append(models, Lookup(set, ""))
	}
	return models
}

func knownModelsOf(s *branch.Session) []Model {
	return slices.DeleteFunc(modelsOf(s), func(m Model) bool { return m.family == unknownFamily })
}

func hasDroppedThinking(s *branch.Session) bool {
	items := s.Items()
	for i, decision := range s.ItemDecisions() {
		if decision != nil && decision.Hides() && items[i].Signature != "" {
			return true
		}
	}
	return false
}
