package branch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// exchange returns a prompt, a signed reply with a call, and its result.
func exchange(n int) []byte {
	return fmt.Appendf(nil, `{"role":"user","content":"step %d"}
{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"s%[1]d"},{"type":"tool_use","id":"c%[1]d","name":"read","input":{}}]}
{"role":"user","content":[{"type":"tool_result","tool_use_id":"c%[1]d","content":"result %[1]d"}]}
`, n)
}

func piSession(id, header string, results ...string) []byte {
	file := fmt.Appendf(nil, `{"type":"session","version":3,"id":%q,"cwd":"/p"%s}`+"\n", id, header)
	file = append(file, `{"type":"message","id":"r0","parentId":null,"message":{"role":"user","content":"go"}}`+"\n"...)
	for i, result := range results {
		file = fmt.Appendf(file, `{"type":"message","id":"a%d","parentId":"r%d","message":{"role":"assistant","content":[{"type":"toolCall","id":"c%[1]d","name":"read","arguments":{}}]}}
{"type":"message","id":"r%[1]d","parentId":"a%[1]d","message":{"role":"toolResult","toolCallId":"c%[1]d","content":[{"type":"text","text":%[3]q}]}}
`, i+1, i, result)
	}
	return file
}

func save(t *testing.T, s *Session) *Session {
	t.Helper()
	saved, err := s.repo.Save(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func commit(t *testing.T, tx *Tx, end Conclusion) *Session {
	t.Helper()
	s, err := tx.Commit(end)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func open(t *testing.T, repo *Repo, name string) *Session {
	t.Helper()
	s, err := repo.OpenExisting(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func take(t *testing.T, repo *Repo, name string, input Input) (*Session, Imported) {
	t.Helper()
	s, imported, err := repo.Import(t.Context(), name, input, Setup{})
	if err != nil {
		t.Fatal(err)
	}
	s = save(t, s)
	return open(t, repo, s.Name), imported
}

func exported(t *testing.T, s *Session) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := s.Export(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestAnyChangeToAFileIsExportedExactly(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	random := rand.New(rand.NewPCG(3, 0))
	file := slices.Concat(exchange(0), exchange(1))
	least := len(file)
	for step := range 300 {
		at := least + random.IntN(len(file)-least+1)
		switch file = slices.Clone(file); random.IntN(5) {
		case 0:
			file = file[:at]
		case 1:
			file = slices.Insert(file, at, "\n\r x"[random.IntN(4)])
		case 2:
			// The same length, so only the content can tell.
			file = bytes.Replace(file, []byte("step"), []byte("stop"), 1)
		default:
			file = append(file, exchange(step+2)...)
		}
		s, _ := take(t, repo, "b", Input{Data: file})
		if got := exported(t, s); !bytes.Equal(got, file) {
			t.Fatalf("step %d: exported\n%s\nwant\n%s", step, got, file)
		}
		whole, _ := take(t, &Repo{Store: objects.Memory()}, "b", Input{Data: file})
		if !slices.EqualFunc(s.Records, whole.Records, func(a, b Record) bool { return a.ID == b.ID }) {
			t.Fatalf("step %d: other messages than one import of\n%s", step, file)
		}
		if again, _ := take(t, repo, "b", Input{Data: file}); again.Head != s.Head {
			t.Fatalf("step %d: an unchanged file made a commit", step)
		}
	}
}

func TestBrokenLinesAreReportedByTheirNumberInTheFile(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	file := slices.Concat(exchange(0), []byte("\n{oops\n"), exchange(1))
	if _, imported := take(t, repo, "b", Input{Data: file}); !slices.Equal(imported.BrokenLines, []int{5}) {
		t.Errorf("broken lines %v, want 5", imported.BrokenLines)
	}
	file = slices.Concat(file, []byte("oops\n"), exchange(2), []byte(`{"role":"us`))
	if _, imported := take(t, repo, "b", Input{Data: file}); !slices.Equal(imported.BrokenLines, []int{9}) || !imported.Unfinished {
		t.Errorf("got %+v, want line 9 and an unfinished one", imported)
	}
}

func TestAFileWithNoConversationReplacesNothing(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	before, _ := take(t, repo, "b", Input{Data: piSession("one", "", "text")})
	header, _, _ := bytes.Cut(piSession("one", ""), []byte("\n"))
	for _, data := range [][]byte{header, {}} {
		if _, _, err := repo.Import(t.Context(), "b", Input{Data: data}, Setup{}); !errors.Is(err, transcript.ErrNoConversation) {
			t.Errorf("%q: got %v", data, err)
		}
	}
	if open(t, repo, "b").Head != before.Head {
		t.Error("the branch moved")
	}
}

func TestRacingWritersLoseNoCommit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	take(t, openRepo(t, dir), "b", Input{Data: exchange(0)})
	const writers = 8
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			repo := openRepo(t, dir)
			defer repo.Close()
			setup := Setup{Settings: map[string]string{fmt.Sprint("key", writer): "set"}}
			_, err := repo.Update(t.Context(), "b", setup, func(*Tx) (Conclusion, error) { return Conclusion{Op: OpConfig}, nil })
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if settings := open(t, openRepo(t, dir), "b").Settings; len(settings) != writers {
		t.Errorf("settings %v", settings)
	}
}

func TestResultsAnswerCallsOfOneIDInOrder(t *testing.T) {
	call := func(name string) string { return `{"id":"same","function":{"name":"` + name + `","arguments":"{}"}}` }
	result := func(text string) string {
		return `{"role":"tool","tool_call_id":"same","content":"` + text + `"}` + "\n"
	}
	file := `{"role":"user","content":"go"}` + "\n" +
		`{"role":"assistant","tool_calls":[` + call("a") + "," + call("b") + "," + call("unanswered") + "]}\n" + result("a") + result("b") +
		`{"role":"assistant","tool_calls":[` + call("c") + "]}\n" + result("c")
	s, _ := take(t, &Repo{Store: objects.Memory()}, "b", Input{Data: []byte(file)})
	texts, err := s.AllTexts()
	if err != nil {
		t.Fatal(err)
	}
	var pairs []string
	for i, item := range s.Items() {
		if item.Kind == transcript.Result {
			pairs = append(pairs, s.Items()[s.CallOf(i)].Tool+texts[i])
		}
	}
	if !slices.Equal(pairs, []string{"aa", "bb", "cc"}) {
		t.Errorf("pairs %v", pairs)
	}
}

func TestAnExportThatStartsAtACompactionCarriesOn(t *testing.T) {
	export := func(messages ...string) []byte {
		return []byte(`{"info":{"id":"ses_1"},"messages":[` + strings.Join(messages, ",") + "]}")
	}
	user := func(id string) string {
		return `{"id":"msg_` + id + `","type":"user","time":{"created":1},"text":"` + id + `"}`
	}
	const compaction = `{"id":"msg_c","type":"compaction","time":{"created":2},"status":"completed","summary":"so far"}`
	repo := &Repo{Store: objects.Memory()}
	for _, step := range []struct {
		file    []byte
		records int
	}{
		{export(user("u1"), user("u2")), 2},
		{export(compaction, user("u3")), 4},
		{export(compaction, user("u3"), user("u4")), 5},
		{export(user("u1"), user("u2"), compaction, user("u3"), user("u4")), 5},
	} {
		s, _ := take(t, repo, "b", Input{Data: step.file})
		var native bytes.Buffer
		if err := s.Write(&native, transcript.AsNative, nil); err != nil || !json.Valid(native.Bytes()) {
			t.Errorf("rendered %s, %v", &native, err)
		}
		if len(s.Records) != step.records || !bytes.Equal(exported(t, s), step.file) {
			t.Errorf("%d records after %s", len(s.Records), step.file)
		}
	}
}

func TestLimitsHoldHoweverAFileGrows(t *testing.T) {
	parts := `{"role":"user","content":[` + strings.Repeat(`{},`, 999) + "{}]}\n"
	for kind, half := range map[string]string{"records": strings.Repeat("{}\n", 200_001), "parts": strings.Repeat(parts, 251)} {
		repo, file := &Repo{Store: objects.Memory()}, append(exchange(0), half...)
		s, _, err := repo.Import(t.Context(), "b", Input{Data: file}, Setup{})
		if err != nil {
			t.Fatal(err)
		}
		save(t, s)
		for _, name := range []string{"b", "at-once"} {
			_, _, err := repo.Import(t.Context(), name, Input{Data: append(file, half...)}, Setup{})
			if !errors.Is(err, transcript.ErrOverLimit) || NotATranscript(err) {
				t.Errorf("too many %s in %s: %v", kind, name, err)
			}
		}
	}
}

func TestADamagedStoreRefusesFilesAsASoundOneDoes(t *testing.T) {
	repo := openRepo(t, t.TempDir())
	take(t, repo, "b", Input{Data: exchange(0)})
	repo.Store.SetDamaged(true)
	before := repo.Store.DiskUsage()
	for _, data := range []string{"text", `{"a":1}`, `{"type":"session","id":"empty"}`} {
		if _, _, err := repo.Import(t.Context(), "", Input{Data: []byte(data)}, Setup{}); !NotATranscript(err) || repo.Store.DiskUsage() != before {
			t.Errorf("%s: %v, and the store went from %d to %d bytes", data, err, before, repo.Store.DiskUsage())
		}
	}
}

func TestATextIsReadFromAnyCopyThatIsLeft(t *testing.T) {
	for kind, store := range map[string]func(*Repo, *objects.Batch){
		"message": func(repo *Repo, _ *objects.Batch) { take(t, repo, "b", Input{Data: exchange(0)}) },
		"output":  func(_ *Repo, batch *objects.Batch) { batch.Put(objects.Text, []byte("result 0")) },
	} {
		repo, batch, id := &Repo{Store: objects.Memory()}, &objects.Batch{}, objects.Sum(objects.Text, []byte("result 0"))
		store(repo, batch)
		batch.Link(id, objects.Sum(objects.Message, []byte("lost")))
		if err := repo.Write(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
		if text, err := repo.ReadText(id); text != "result 0" {
			t.Errorf("%s: got %q, %v", kind, text, err)
		}
	}
}
