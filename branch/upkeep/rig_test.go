package upkeep

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A rig is a store with helpers that end the test when they fail.
type rig struct {
	testing.TB
	store *objects.Store
	repo  *branch.Repo
}

func newRig(t testing.TB) *rig {
	store := objects.Open(t.TempDir())
	r := &rig{t, store, &branch.Repo{Store: store}}
	t.Cleanup(func() { r.repo.Close(); store.Close() })
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// now returns the repo, with all that has been written.
func (r *rig) now() *branch.Repo {
	r.repo.Close()
	return r.repo
}

// piSession returns a transcript with a call for each result.
func piSession(id string, results ...string) []byte {
	file := fmt.Appendf(nil, `{"type":"session","version":3,"id":%q,"cwd":"/p"}`+"\n", id)
	file = append(file, `{"type":"message","id":"r0","parentId":null,"message":{"role":"user","content":"go"}}`+"\n"...)
	for i, result := range results {
		file = fmt.Appendf(file, `{"type":"message","id":"a%d","parentId":"r%d","message":{"role":"assistant","content":[{"type":"toolCall","id":"c%[1]d","name":"read","arguments":{}}]}}
{"type":"message","id":"r%[1]d","parentId":"a%[1]d","message":{"role":"toolResult","toolCallId":"c%[1]d","content":[{"type":"text","text":%[3]q}]}}
`, i+1, i, result)
	}
	return file
}

// session imports a transcript as branch pi/ID.
func (r *rig) session(id string, results ...string) {
	r.Helper()
	r.take("", branch.Input{Data: piSession(id, results...)})
}

func (r *rig) take(name string, input branch.Input) {
	r.Helper()
	s, _, err := r.now().Import(r.Context(), name, input, branch.Setup{})
	r.check(err)
	_, err = r.repo.Save(r.Context(), s)
	r.check(err)
}

// output stores a command's output, and returns the footer that its pruned form would have.
func (r *rig) output(text string) string {
	r.Helper()
	var batch objects.Batch
	id := batch.Put(objects.Text, []byte(text))
	r.check(branch.SaveOutput(r.Context(), r.store, &batch, branch.Output{ID: id, Time: time.Now(), Command: "make"}))
	return footer(text)
}

func (r *rig) delete(name string) {
	r.Helper()
	_, err := r.now().Delete(r.Context(), name)
	r.check(err)
}

func idOf(text string) objects.ID { return objects.Sum(objects.Text, []byte(text)) }

func footer(text string) string {
	return "[jevctx: kept 1 of 9 lines; jevctx show " + idOf(text).Short() + "]"
}

// shows reports whether a text can be read by its id.
func (r *rig) shows(text string) bool {
	got, err := r.now().ReadText(idOf(text))
	return err == nil && got == text
}

func (r *rig) exported(name string) string {
	r.Helper()
	s, err := r.now().OpenExisting(name)
	r.check(err)
	var text strings.Builder
	r.check(s.Export(&text))
	return text.String()
}

func (r *rig) collect(keep Retention) *Collection {
	r.Helper()
	done, err := Collect(r.Context(), r.store, keep)
	r.check(err)
	r.wantSound()
	return done
}

func (r *rig) wantSound() {
	r.Helper()
	if health, err := Check(r.store); err != nil || len(health.Damage) > 0 {
		r.Fatalf("Check = %+v, %v", health, err)
	}
}

// noise returns text that compresses to about half.
func noise(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "%016x\n", random.Uint64())
	}
	return string(text)
}
