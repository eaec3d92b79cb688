package branch

import (
	"context"
	"encoding/json"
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
	repo := &Repo{Store: store}
	defer repo.Close()
	return repo.Retry(func() error {
		old, err := repo.Snapshot().Ref(name)
		if err != nil {
			return err
		}
		var earlier Output
		if old != nil {
			earlier, err = decodeOutput(objects.Ref{Name: name, Value: old})
			if err != nil {
				return err
			}
		}
		total := run
		total.Runs = earlier.Runs + 1
		total.Fee += earlier.Fee
		total.Before = run.Before.plus(earlier.Before)
		total.After = run.After.plus(earlier.After)
		value, err := json.Marshal(total)
		if err != nil {
			return fmt.Errorf("encode the record of output %s: %w", run.ID.Short(), err)
		}
		batch := *text
		batch.Expect(name, old)
		batch.SetRef(name, value)
		return repo.Write(ctx, &batch)
	})
}

// Outputs lists the stored command outputs, the latest first.
func Outputs(store *objects.Snapshot) ([]Output, error) {
	refs, err := store.Refs(OutputRefs)
	if err != nil {
		return nil, err
	}
	outputs := make([]Output, len(refs))
	for i, ref := range refs {
		outputs[i], err = decodeOutput(ref)
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(outputs, func(a, b Output) int { return b.Time.Compare(a.Time) })
	return outputs, nil
}

// OutputsIn lists the outputs that were stored in a folder, or in one within it or above it.
// Given a session, it lists only those that the prune and run commands stored, and that it does not hold itself.
func OutputsIn(store *objects.Snapshot, folder string, session *Session) ([]Output, error) {
	outputs, err := Outputs(store)
	if err != nil {
		return nil, err
	}
	outputs = slices.DeleteFunc(outputs, func(output Output) bool { return !areNested(folder, output.Folder) })
	if session == nil {
		return outputs, nil
	}
	held := map[objects.ID]bool{}
	for _, output := range session.Outputs {
		held[output.ID] = true
	}
	return slices.DeleteFunc(outputs, func(output Output) bool { return output.Host != "" || held[output.ID] }), nil
}

// areNested reports whether one of two folders is within the other. An unknown folder may be anywhere.
func areNested(a, b string) bool {
	if a == "" || b == "" {
		return true
	}
	a = strings.TrimRight(a, `/\`) + string(filepath.Separator)
	b = strings.TrimRight(b, `/\`) + string(filepath.Separator)
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func decodeOutput(ref objects.Ref) (Output, error) {
	var output Output
	if err := json.Unmarshal(ref.Value, &output); err != nil {
		return output, fmt.Errorf("%s: %w", ref.Name, err)
	}
	return output, nil
}
