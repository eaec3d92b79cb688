package call

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestASubagentsReportIsKnownHoweverItArrives(t *testing.T) {
	const header = "Script completed\nWall time 0.0 seconds\nOutput:\n"
	forms := func(state any) (texts []string) {
		compact, _ := json.Marshal(state)
		indented, _ := json.MarshalIndent(state, "", "  ")
		for _, text := range []string{string(compact), string(indented)} {
			escaped, _ := json.Marshal(text)
			texts = append(texts, text, string(escaped))
		}
		return texts
	}
	type object = map[string]any
	wanted := map[bool][]string{true: {`Two "faults" found.`}}
	for holdsReport, states := range map[bool][]any{
		true: {
			object{"agents": []any{object{"agent_status": object{"completed": `Two "faults" found.`}}}},
			object{"previous_status": object{"completed": `Two "faults" found.`}},
		},
		false: {
			object{"agents": []any{object{"agent_status": "running"}}},
			object{"previous_status": object{"completed": nil}},
			object{"status": "completed", "jobs": object{"completed": 3}},
		},
	} {
		for _, state := range states {
			for _, text := range forms(state) {
				list := Parse("list_agents", "{}")
				wait := Parse("wait", `{"cell_id":"4"}`)
				for _, got := range [][]string{list.Reports(text), wait.Reports(header + text)} {
					if !slices.Equal(got, wanted[holdsReport]) {
						t.Errorf("%s holds the reports %q", text, got)
					}
				}
			}
		}
	}
}

func TestAnAgentsMemoryIsAmongItsInstructions(t *testing.T) {
	notes := strings.Repeat("- the shop runs on port 8080\n", 30)
	for file, want := range map[string]bool{"memories/MEMORY.md": true, "src/memory.go": false, "docs/memory-use.md": false} {
		if read := Parse("bash", `{"command":"cat `+file+`"}`); read.Instructs(notes) != want {
			t.Errorf("%s instructs: want %v", file, want)
		}
	}
}
