package render

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A passage is one text of a session, with all that a match in it reports.
type passage struct {
	id           objects.ID
	callID, from string
	// text is the original, or for a stored output what the model sees of that.
	text string
	// hidden speaks for every line. If it is false, visible may say of each line whether the model sees it.
	hidden  bool
	visible []bool
	// isResult says that the lines may have numbers of their own.
	isResult bool
	// isOutput marks a stored output, which is too long to hold and is read when it is searched.
	isOutput bool
}

func outputPassage(id objects.ID) passage {
	return passage{id: id, from: "output", isOutput: true, hidden: true}
}

// passages returns the texts of the session's transcript and its stored outputs.
func (v *View) passages() ([]passage, error) {
	s := v.Session
	departed := s.Departed()
	items := slices.Concat(departed, s.Items())
	texts, err := s.TextsOf(items)
	if err != nil {
		return nil, err
	}
	// A host that compacts may write what it keeps again. Such a text is listed once.
	listed := map[string]bool{}
	if len(departed) > 0 {
		for _, text := range texts[len(departed):] {
			listed[text] = true
		}
	}
	sent := v.WithDroppedThinking()
	unlisted := maps.Clone(s.Outputs)
	passages := make([]passage, 0, len(items))
	for i := range items {
		item := &items[i]
		decision := sent.Decision(item)
		if i < len(departed) {
			if item.Kind != transcript.Result && listed[texts[i]] {
				continue
			}
			listed[texts[i]] = true
			decision = branch.Decision{Action: branch.Drop}
		}
		p := passageOf(s, item, texts[i], decision)
		if p.isOutput {
			delete(unlisted, item.CallID)
		}
		passages = append(passages, p)
	}
	// A hook may have shortened an output whose result is not imported until the turn ends.
	for _, callID := range slices.Sorted(maps.Keys(unlisted)) {
		passages = append(passages, outputPassage(unlisted[callID].ID))
	}
	return passages, nil
}

func passageOf(s *branch.Session, item *branch.Item, text string, decision branch.Decision) passage {
	p := passage{id: s.Records[item.Record].ID, callID: item.CallID, from: Author(item), text: text}
	if item.Kind == transcript.Result {
		p.id = item.ID
		p.isResult = true
	}
	output, stored := s.Outputs[item.CallID]
	switch {
	case stored && p.isResult:
		p.id = output.ID
		p.isOutput = true
		p.hidden = decision.Action != branch.Expand
		if decision.Hides() {
			p.text = decision.Shown
		}
	case decision.Action == branch.Drop:
		p.hidden = true
	case decision.Hides():
		p.visible = linesKept(decision, branch.CountLines(text))
	}
	return p
}

// removedPassages returns the texts that only a session's history holds, since a later import rewrote them or left them
// out. It skips those that the current passages have too.
func removedPassages(s *branch.Session, history []branch.Logged, current []passage) ([]passage, error) {
	messages, formats := removedMessages(s, history)
	outputs := removedOutputs(history, current)
	if len(messages) == 0 {
		return outputs, nil
	}
	data, err := s.Repo().Snapshot().GetAll(messages)
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	tools := map[string]string{}
	for _, p := range current {
		listed[p.text] = true
		if p.isResult {
			tools[p.callID] = p.from
		}
	}
	var passages []passage
	for i, id := range messages {
		for _, block := range transcript.Parse(formats[i], data[i]).Blocks {
			if block.Kind == transcript.Call {
				tools[block.CallID] = block.Tool
			}
			text := block.Text(data[i])
			if listed[text] {
				continue
			}
			listed[text] = true
			item := branch.Item{Item: transcript.Item{Block: block}}
			item.Tool = tools[block.CallID]
			p := passage{id: id, callID: block.CallID, from: Author(&item), text: text, hidden: true}
			if block.Kind == transcript.Result {
				p.id = objects.SumText(text)
				p.isResult = true
			}
			passages = append(passages, p)
		}
	}
	return append(passages, outputs...), nil
}

// removedMessages returns the messages that a history took in and its session lacks, each with its format.
func removedMessages(s *branch.Session, history []branch.Logged) (ids []objects.ID, formats []transcript.Format) {
	seen := make(map[objects.ID]bool, len(s.Records))
	for _, record := range s.Records {
		seen[record.ID] = true
	}
	var format transcript.Format
	for _, commit := range slices.Backward(history) {
		if commit.Source != nil {
			format = commit.Source.Format
		}
		for _, id := range commit.Appended() {
			if !seen[id] {
				seen[id] = true
				ids = append(ids, id)
				formats = append(formats, format)
			}
		}
	}
	return ids, formats
}

// removedOutputs returns the stored outputs whose calls have since been given another.
func removedOutputs(history []branch.Logged, current []passage) (outputs []passage) {
	seen := map[objects.ID]bool{}
	for _, id := range outputsIn(current) {
		seen[id] = true
	}
	for _, commit := range slices.Backward(history) {
		for _, output := range commit.Outputs {
			if !seen[output.ID] {
				seen[output.ID] = true
				outputs = append(outputs, outputPassage(output.ID))
			}
		}
	}
	return outputs
}

func outputsIn(passages []passage) (ids []objects.ID) {
	for _, p := range passages {
		if p.isOutput {
			ids = append(ids, p.id)
		}
	}
	return ids
}
