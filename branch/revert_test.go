package branch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A revertedThread writes a Codex thread as Codex does, with a new file after each revert.
type revertedThread struct {
	folder string
	paths  []string
	files  [][]byte
	turns  []threadTurn
}

// A threadTurn is a live prompt, and the place where it ends.
type threadTurn struct {
	prompt, fileID string
	end            int
}

// carryOn keeps the first turns, and adds two in a new file.
func (r *revertedThread) carryOn(t *testing.T, kept int) {
	n := len(r.files)
	id, name, base := "thread", "thread", ""
	if n > 0 {
		id = fmt.Sprint("file", n)
		name += "_" + id
	}
	r.turns = r.turns[:kept]
	if kept > 0 {
		last := r.turns[kept-1]
		base = fmt.Sprintf(`,"history_base":{"thread_id":%q,"end_byte_offset":%d}`, last.fileID, last.end)
	}
	const header = `{"timestamp":"2026-03-02T09:0%d:00Z","type":"session_meta","payload":{"id":"thread"%s}}` + "\n"
	file := fmt.Appendf(nil, header, n, base)
	for i := range 2 {
		prompt := fmt.Sprintf("prompt %d.%d", n, i)
		file = fmt.Appendf(file, `{"type":"response_item","payload":{"role":"user","content":%q}}`+"\n", prompt)
		r.turns = append(r.turns, threadTurn{prompt, id, len(file)})
	}
	path := filepath.Join(r.folder, fmt.Sprintf("rollout-%d-%s.jsonl", n, name))
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	r.paths = append(r.paths, path)
	r.files = append(r.files, file)
}

func (r *revertedThread) check(t *testing.T, repo *Repo) {
	t.Helper()
	s := open(t, repo, "codex/thread")
	var want []string
	for _, turn := range r.turns {
		want = append(want, turn.prompt)
	}
	var got []string
	for _, item := range s.Items() {
		if item.Role == transcript.User {
			got = append(got, item.Text(r.record(t, s, item.Record)))
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the thread has %q, want %q", got, want)
	}
	if !bytes.Equal(exported(t, s), r.files[len(r.files)-1]) {
		t.Fatal("the export is not the newest file")
	}
}

// record finds a session's record in the files.
func (r *revertedThread) record(t *testing.T, s *Session, index int) []byte {
	for line := range bytes.SplitSeq(slices.Concat(r.files...), []byte("\n")) {
		if objects.Sum(objects.Message, line) == s.Records[index].ID {
			return line
		}
	}
	t.Fatalf("record %d is in no file", index)
	return nil
}

func TestARevertedThreadsBranchFollowsItsNewestFile(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		repo := &Repo{Store: objects.Memory()}
		thread := &revertedThread{folder: t.TempDir()}
		for range 5 {
			thread.carryOn(t, random.IntN(len(thread.turns)+1))
			if random.IntN(3) == 0 {
				continue
			}
			for _, n := range random.Perm(len(thread.paths)) {
				if n == len(thread.paths)-1 || random.IntN(2) == 0 {
					take(t, repo, "", Input{Path: thread.paths[n]})
				}
			}
			thread.check(t, repo)
		}
	}
}

func TestARevertNeedsNoFileThatTheBranchHolds(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	thread := &revertedThread{folder: t.TempDir()}
	for n := range 3 {
		thread.carryOn(t, max(0, len(thread.turns)-1))
		take(t, repo, "", Input{Path: thread.paths[n]})
		thread.check(t, repo)
		if err := os.Remove(thread.paths[n]); err != nil {
			t.Fatal(err)
		}
	}
}
