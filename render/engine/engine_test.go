package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/render/engine"
)

// longRequest is swept at once.
func longRequest() []byte {
	messages := []string{`{"role":"user","content":"Read them."}`}
	for n := range 20 {
		text, _ := json.Marshal(strings.Repeat(fmt.Sprintf("a line of note %d\n", n), 400))
		messages = append(messages,
			fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c%d","function":{"name":"read","arguments":"{\"path\":\"f%[1]d\"}"}}]}`, n),
			fmt.Sprintf(`{"role":"tool","tool_call_id":"c%d","content":%s}`, n, text))
	}
	return []byte(`{"model":"gpt-5.6","messages":[` + strings.Join(messages, ",") + "]}")
}

func TestAFailureThatLeavesTheBodyUnprunedIsAnError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for cause, pruner := range map[string]*engine.Engine{
		"a file for a store": engine.Open(file),
		"a bad value":        engine.Open(t.TempDir(), engine.WithSetting("threshold", "banana")),
		"an unknown setting": engine.Open(t.TempDir(), engine.WithSetting("banana", "1")),
	} {
		body, err := pruner.Prune(t.Context(), "s", longRequest())
		if !errors.Is(err, engine.ErrNotPruned) || !bytes.Equal(body, longRequest()) {
			t.Errorf("%s: got %d bytes and %v", cause, len(body), err)
		}
		_ = pruner.Close()
	}
}

func TestAFailureAfterASweepKeepsTheViewAndWarns(t *testing.T) {
	var warnings []error
	pruner := engine.Open(t.TempDir(), engine.WithWarnings(func(err error) { warnings = append(warnings, err) }))
	defer pruner.Close()
	swept, err := pruner.Prune(t.Context(), "s", longRequest())
	if err != nil || !bytes.Contains(swept, []byte(engine.RecallTool)) {
		t.Fatalf("no marker names the tool; error %v", err)
	}
	t.Setenv("JEVCTX_THRESHOLD", "banana")
	again, err := pruner.Prune(t.Context(), "s", longRequest())
	if err != nil || !bytes.Equal(again, swept) || len(warnings) != 1 {
		t.Errorf("got %d bytes of %d, error %v and warnings %v", len(again), len(swept), err, warnings)
	}
}
