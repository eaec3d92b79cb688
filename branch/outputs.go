package branch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/objects"
)

// OutputRefs is the prefix of the refs that keep stored command outputs. The rest of the name is the text's id.
// Such an output's markers may live where gc cannot look, so it stays until the user asks to forget it.
const OutputRefs = "output/"

// An Output records a command's output that was stored whole and shown pruned.
type Output struct {
	ID objects.ID `json:"id"`
	// Time, Command, Folder and Host describe the latest run that printed this text.
	Time    time.Time `json:"time"`
	Command string    `json:"command,omitempty"`
	Folder  string    `json:"folder,omitempty"`
	// Host names the agent whose hook pruned it. It is empty for the prune and run commands.
	Host string `json:"host,omitempty"`
	// Runs counts the times that the text was pruned. The sizes and the fee are totals over them.
	Runs   int        `json:"runs"`
	Before OutputSize `json:"before"`
	After  OutputSize `json:"after"`
	// Fee is what Jev charged, in US dollars.
	Fee float64 `json:"fee_usd,omitempty"`
}

// An OutputSize measures text. Its tokens are an estimate.
type OutputSize struct {
	Bytes  int64 `json:"bytes"`
	Tokens int64 `json:"tokens"`
}

func (s OutputSize) plus(other OutputSize) OutputSize {
	return OutputSize{s.Bytes + other.Bytes, s.Tokens + other.Tokens}
}

// SaveOutput writes a batch that holds a command's output, together with the record of one run.
func SaveOutput(ctx context.Context, store *objects.Store, text *objects.Batch, run Output) error {
	name := OutputRefs + run.ID.String()
	for {
		now := store.Snapshot()
		old, err := now.Ref(name)
		now.Close()
		if err != nil {
			return err
		}
		var earlier Output
		if old != nil {
			if earlier, err = decodeOutput(objects.Ref{Name: name, Value: old}); err != nil {
				return err
			}
		}
		total := run
		total.Runs, total.Fee = earlier.Runs+1, earlier.Fee+run.Fee
		total.Before, total.After = earlier.Before.plus(run.Before), earlier.After.plus(run.After)
		value, err := json.Marshal(total)
		if err != nil {
			return err
		}
		batch := *text
		batch.Expect(name, old)
		batch.SetRef(name, value)
		if err := store.Write(ctx, &batch); !errors.Is(err, objects.ErrConflict) {
			return err
		}
	}
}

// Outputs lists the stored command outputs, the latest first.
func Outputs(store *objects.Snapshot) ([]Output, error) {
	refs, err := store.Refs(OutputRefs)
	if err != nil {
		return nil, err
	}
	outputs := make([]Output, len(refs))
	for i, ref := range refs {
		if outputs[i], err = decodeOutput(ref); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(outputs, func(a, b Output) int { return b.Time.Compare(a.Time) })
	return outputs, nil
}

// OutputsIn lists the outputs that were stored in a folder, or in one within it or above it. Given a session, it lists only those
// that the prune and run commands have stored, and that it does not hold itself.
func OutputsIn(store *objects.Snapshot, folder string, session *Session) ([]Output, error) {
	outputs, err := Outputs(store)
	named := map[objects.ID]bool{}
	if session != nil {
		for _, output := range session.Outputs {
			named[output.ID] = true
		}
	}
	within := func(inner, outer string) bool {
		return strings.HasPrefix(inner+string(filepath.Separator), strings.TrimRight(outer, `/\`)+string(filepath.Separator))
	}
	return slices.DeleteFunc(outputs, func(output Output) bool {
		near := folder == "" || output.Folder == "" || within(folder, output.Folder) || within(output.Folder, folder)
		return !near || session != nil && (output.Host != "" || named[output.ID])
	}), err
}

func decodeOutput(ref objects.Ref) (Output, error) {
	var output Output
	if err := json.Unmarshal(ref.Value, &output); err != nil {
		return output, fmt.Errorf("%s: %w", ref.Name, err)
	}
	return output, nil
}
