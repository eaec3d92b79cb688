package branch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
)

// growByRecords adds a transcript's records a few at a time, with random decisions, and compares the context with one resolved afresh.
// It returns the share of the steps that did not resolve the whole context again.
func growByRecords(t *testing.T, data []byte, most int) float64 {
	t.Helper()
	doc, err := transcript.Split(data)
	if err != nil {
		return 0
	}
	random, s := rand.New(rand.NewPCG(uint64(len(data)), 1)), (&Repo{}).emptySession("b")
	s.Source.Format = doc.Format
	steps, extended := 0, 0
	for len(s.Records) < min(most, len(doc.Pieces)) {
		var added []outline
		for _, piece := range doc.Pieces[len(s.Records):min(len(s.Records)+1+random.IntN(3), len(doc.Pieces))] {
			added = append(added, outlineOf(doc.Format, piece.Record))
		}
		messages := &Messages{Keep: len(s.Records), Append: make([]objects.ID, len(added))}
		s = s.after(change{Commit: &Commit{Messages: messages}, added: added})
		steps++
		if s.live.Load() != nil {
			extended++
		}
		if items := s.Items(); len(items) > 0 {
			item := &items[max(0, len(items)-1-random.IntN(6))]
			decision := Decision{Key: item.Key(), Action: []Action{Shorten, Drop, Pin, Clear}[random.IntN(4)], Tokens: random.IntN(9)}
			s = s.after(change{Commit: &Commit{Changes: []Decision{decision}}})
		}
		got, want := s.resolve(), newLive(&s.State)
		if !slices.Equal(got.items, want.items) || !slices.Equal(got.calls, want.calls) || !slices.Equal(got.context.Records, want.context.Records) ||
			got.context.Model != want.context.Model || got.raw != want.raw || got.decided != s.Size(s.Decisions) ||
			len(got.items) > 0 && !reflect.DeepEqual(got.decisions, want.decisions) {
			t.Fatalf("after %d records the context is not what resolving them all gives", len(s.Records))
		}
	}
	return float64(extended) / float64(steps)
}

func TestAGrowingContextEqualsAFreshOne(t *testing.T) {
	for _, dialect := range transcripttest.Dialects {
		for seed := range uint64(4) {
			made := transcripttest.New(transcripttest.Options{Dialect: dialect, Seed: seed, Thinking: seed%2 == 0, Rewinds: true, Compaction: true, ResultLines: 4})
			for range 120 {
				made.Step()
			}
			if share := growByRecords(t, made.Bytes(), 1000); share < 0.3 {
				t.Errorf("%s, seed %d: only %.0f%% of the steps were cheap", dialect, seed, 100*share)
			}
		}
	}
}

func TestARecordedContextGrowsAsAFreshOne(t *testing.T) {
	for i, path := range transcripttest.SharedFiles(t, slices.Concat(transcripttest.HostSamples, []string{"corpus/edge/*/*", "corpus/*sessions/*/*"})...) {
		if !strings.Contains(path, "sessions") || i%10 == 0 && !testing.Short() {
			t.Run(filepath.Base(path), func(t *testing.T) { growByRecords(t, transcripttest.ReadFile(t, path), 300) })
		}
	}
}

func TestAnEditAnywhereStoresOnlyWhatChanged(t *testing.T) {
	repo, random := &Repo{Store: objects.Memory()}, rand.New(rand.NewPCG(3, 0))
	var messages []string
	for turn := range 120 {
		said := func(n int) string { return fmt.Sprintf(`{"role":"user","content":"%d of %d"}`, n, turn) }
		messages = append(messages, said(0), `{"role":"assistant","content":"Done."}`, said(1))
		switch at := random.IntN(len(messages)) * (turn % 2); turn % 3 {
		case 0:
			messages[at] = said(2)
		case 1:
			messages = slices.Delete(messages, at, at+1)
		case 2:
			messages = slices.Insert(messages, at, said(2))
		}
		file := []byte("[\n " + strings.Join(messages, ",\n ") + "\n]")
		s, imported, err := repo.Import(t.Context(), "b", Input{Data: file}, Setup{})
		if err != nil || imported.Added > 6 {
			t.Fatalf("turn %d added %d records, error %v", turn, imported.Added, err)
		}
		s = save(t, s)
		replayed, err := repo.load(s.Head, repo.emptySession(""))
		var exported bytes.Buffer
		if err = errors.Join(err, replayed.Export(&exported)); err != nil || !bytes.Equal(exported.Bytes(), file) {
			t.Fatalf("turn %d does not export as it was imported, error %v", turn, err)
		}
	}
}

func TestAMalformedCommitIsAnError(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	s, _, err := repo.Import(t.Context(), "b", Input{Data: exchange(1)}, Setup{})
	if err != nil {
		t.Fatal(err)
	}
	s = save(t, s)
	for name, commit := range map[string]Commit{
		"keeps too many":  {Messages: &Messages{Keep: 4}},
		"keeps below 0":   {Messages: &Messages{Keep: -1}},
		"a gap past":      {Messages: &Messages{Keep: 3, Gaps: map[int]objects.ID{3: {}}}},
		"reuses too many": {Messages: &Messages{Reuse: []reused{{From: 1, Count: 3}}}},
		"reuses twice":    {Messages: &Messages{Reuse: []reused{{From: 1, Count: 1}, {From: 1, Count: 1}}}},
		"reuses late":     {Messages: &Messages{Reuse: []reused{{After: 1, Count: 1}}}},
		"inherits more":   {Source: &Source{Format: transcript.Chat, Inherited: 4}},
		"another format":  {Source: &Source{Format: transcript.Pi}},
	} {
		commit.Parents = []objects.ID{s.Head}
		data, _ := json.Marshal(commit)
		var batch objects.Batch
		id := batch.Put(objects.Commit, data)
		if err := repo.Write(t.Context(), &batch); err != nil {
			t.Fatal(err)
		}
		if _, err := repo.load(id, repo.emptySession("")); !errors.Is(err, objects.ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
