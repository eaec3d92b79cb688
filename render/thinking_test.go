package render

import "testing"

func TestWhichModelsBindThinking(t *testing.T) {
	for model, binds := range map[string]bool{
		"claude-opus-5-6": true, "claude-sonnet-5-5": true, "claude-haiku-5-5": true, "claude-fable-5-1": true, "claude-mythos-5-2": true,
		"anthropic/claude-opus-5.6": true, "us.anthropic.claude-opus-6-20270101-v1:0": true, "claude-novel-1": true, "opus": true, "": true,
		"claude-opus-4-8": false, "claude-sonnet-4-20250514": false, "claude-3-7-sonnet-latest": false, "claude-fable-5": false,
		"claude-opus-4-6[1m]": false, "gpt-5.6-sol": false,
	} {
		if modelBinds(model) != binds {
			t.Errorf("%q: want %v", model, binds)
		}
	}
}
