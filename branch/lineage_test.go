package branch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/testhome"
)

// fileOf writes a transcript into a folder of its own.
func fileOf(t *testing.T, data []byte) Input {
	t.Helper()
	path := filepath.Join(t.TempDir(), "session.jsonl")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return Input{Path: path}
}

func TestForksInheritDecisionsAndSettings(t *testing.T) {
	for name, header := range map[string]string{"named parent": `,"parentSession":"/s/2027_one.jsonl"`, "silent copy": ""} {
		repo := &Repo{Store: objects.Memory()}
		parent, _ := take(t, repo, "", Input{Data: piSession("one", "", "first", "second")})
		key := parent.Items()[2].Key()
		tx := parent.Begin(Setup{Settings: map[string]string{"buffer": "2"}})
		parent = save(t, commit(t, tx, Conclusion{Op: OpSweep, Changes: []Decision{{Key: key, Action: Shorten, Shown: "[jevctx]"}}}))

		file := piSession("two", header, "first", "another")
		fork, imported := take(t, repo, "", Input{Data: file})
		forked, err := repo.ReadCommit(fork.Head)
		if err != nil {
			t.Fatal(err)
		}
		if fork.Name != "pi/two" || imported.Op != OpFork || forked.Parent() != parent.Head {
			t.Errorf("%s: %s by %s, with parent %s", name, fork.Name, imported.Op, forked.Parent())
		}
		if !fork.Decisions[fork.Items()[2].Key()].Hides() || fork.Settings["buffer"] != "2" || !bytes.Equal(exported(t, fork), file) {
			t.Errorf("%s: the fork lacks its parent's state, or its own bytes", name)
		}
		if open(t, repo, "pi/one").Head != parent.Head {
			t.Errorf("%s: the parent moved", name)
		}
	}
}

func TestAMovedFileKeepsItsBranch(t *testing.T) {
	repo, dir := &Repo{Store: objects.Memory()}, t.TempDir()
	var names []string
	for i, results := range [][]string{{"a"}, {"a", "b"}, {"other"}} {
		path := filepath.Join(dir, fmt.Sprint(i))
		if err := os.WriteFile(path, piSession("one", "", results...), 0o600); err != nil {
			t.Fatal(err)
		}
		s, _ := take(t, repo, "", Input{Path: path})
		names = append(names, s.Name)
	}
	if names[0] != "pi/one" || names[1] != "pi/one" || !strings.HasPrefix(names[2], "pi/one-") {
		t.Errorf("branches %v", names)
	}
}

func TestABranchFollowsItsFileButNotACopy(t *testing.T) {
	repo, data := &Repo{Store: objects.Memory()}, piSession("one", "", "a")
	original, copied := fileOf(t, data), fileOf(t, data)
	first, _ := take(t, repo, "", original)
	if s, _ := take(t, repo, "", copied); s.Head != first.Head {
		t.Error("a copy made a commit")
	}
	if err := os.Remove(original.Path); err != nil {
		t.Fatal(err)
	}
	if s, _ := take(t, repo, "", copied); s.Name != first.Name || s.Source.Path != copied.Path {
		t.Errorf("after a move, %s reads %s", s.Name, s.Source.Path)
	}
}

func TestCopiesOfASessionNeverUndoEachOther(t *testing.T) {
	export := func(count int) []byte {
		messages := make([]string, count)
		for i := range messages {
			messages[i] = fmt.Sprintf(`{"id":"msg_%d","type":"user","time":{"created":1},"text":"go"}`, i)
		}
		return []byte(`{"info":{"id":"ses_1"},"messages":[` + strings.Join(messages, ",") + "]}")
	}
	for kind, states := range map[string][2][]byte{
		"lines":  {piSession("one", "", "a"), piSession("one", "", "a", "b")},
		"export": {export(1), export(2)},
		"chat":   {exchange(0), slices.Concat(exchange(0), exchange(1))},
	} {
		for _, order := range [][]int{{0, 1}, {1, 0}} {
			repo, files := &Repo{Store: objects.Memory()}, []Input{fileOf(t, states[0]), fileOf(t, states[1])}
			for _, i := range slices.Repeat(order, 3) {
				if s, imported := take(t, repo, "", files[i]); imported.Op == OpRewrite || !bytes.Equal(exported(t, s), states[i]) {
					t.Errorf("%s, order %v: copy %d rewrote %s", kind, order, i, s.Name)
				}
			}
		}
	}
}

func TestAFileLeavesABranchThatHasTakenAnother(t *testing.T) {
	repo, first := &Repo{Store: objects.Memory()}, fileOf(t, exchange(0))
	take(t, repo, "b", first)
	take(t, repo, "b", fileOf(t, exchange(1)))
	if s, _ := take(t, repo, "", first); s.Name == "b" || !bytes.Equal(exported(t, open(t, repo, "b")), exchange(1)) {
		t.Error("the first file took the branch back")
	}
}

func TestABranchNeverKeepsAnotherSessionsFile(t *testing.T) {
	for _, name := range []string{"", "pi/one"} {
		repo := &Repo{Store: objects.Memory()}
		take(t, repo, "", fileOf(t, piSession("one", "", "a")))
		if s, _ := take(t, repo, name, Input{Data: piSession("two", "", "a", "b")}); s.Source.Path != "" {
			t.Errorf("%s would update from %s", s.Name, s.Source.Path)
		}
	}
}

func TestSessionsThatMerelyStartAlikeAreNoForks(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	at := func(id, day string) Input {
		stamped := `"type":"message","timestamp":"` + day + `T00:00:00Z"`
		return Input{Data: bytes.ReplaceAll(piSession(id, "", "README"), []byte(`"type":"message"`), []byte(stamped))}
	}
	take(t, repo, "", at("one", "2026-01-01"))
	if _, imported := take(t, repo, "", at("other", "2026-01-02")); imported.Op != OpImport {
		t.Errorf("another day's session came by %s", imported.Op)
	}
	if _, imported := take(t, repo, "", at("copy", "2026-01-01")); imported.Op != OpFork {
		t.Errorf("a copy came by %s", imported.Op)
	}
}

func TestAForkNamesTheParentThatItLacks(t *testing.T) {
	t.Setenv("CODEX_HOME", t.TempDir())
	fork := `{"type":"session_meta","payload":{"id":"two","history_base":{"thread_id":"one","end_byte_offset":99}}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"go"}]}}
`
	if _, imported := take(t, &Repo{Store: objects.Memory()}, "", Input{Data: []byte(fork)}); imported.MissingParent != "one" {
		t.Errorf("got %+v", imported)
	}
}

func TestOnlyMessagesMakeABranchTheLatest(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	wantLatest := func(name string) {
		t.Helper()
		if tip, err := repo.Latest("/p"); tip.Name != name || err != nil {
			t.Errorf("the latest is %q, %v; want %s", tip.Name, err, name)
		}
	}
	configure := func(name string) {
		tx := open(t, repo, name).Begin(Setup{Settings: map[string]string{"buffer": "2"}})
		save(t, commit(t, tx, Conclusion{Op: OpConfig}))
	}
	// A store in memory can save twice within one tick of Windows' clock.
	waitForTheClock := func() {
		for start := time.Now().Round(0); time.Now().Equal(start); {
			time.Sleep(time.Millisecond)
		}
	}
	take(t, repo, "old", Input{Data: piSession("old", "", "a")})
	waitForTheClock()
	live, _ := take(t, repo, "live", Input{Data: piSession("live", "", "b")})
	if err := repo.Fork(t.Context(), "fork", live); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"live", "old", "fork"} {
		wantLatest("live")
		configure(name)
	}
	wantLatest("live")
	waitForTheClock()
	take(t, repo, "old", Input{Data: piSession("old", "", "a", "c")})
	wantLatest("old")
}

func TestAFolderIsFoundThroughALink(t *testing.T) {
	repo, link := &Repo{Store: objects.Memory()}, filepath.Join(t.TempDir(), "link")
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	testhome.Symlink(t, folder, link)
	take(t, repo, "b", Input{Data: exchange(0), ImportedIn: folder})
	if tip, err := repo.Latest(filepath.Join(link, "below")); tip.Name != "b" {
		t.Errorf("got %q, %v", tip.Name, err)
	}
}

func TestOnlyWindowsFindsAFolderUnderAnotherCaseOrSlash(t *testing.T) {
	for _, recorded := range []string{`c:\Work\app`, `C:/Work/app`, `C:\work\APP`} {
		repo := &Repo{Store: objects.Memory()}
		take(t, repo, "b", Input{Data: exchange(0), ImportedIn: recorded})
		_, err := repo.Latest(`C:\Work\app`)
		if found := err == nil; found != (runtime.GOOS == "windows") {
			t.Errorf("%s: Latest = %v", recorded, err)
		}
	}
}

// openRepo opens a store on disk until the test ends.
func openRepo(t *testing.T, dir string) *Repo {
	repo := &Repo{Store: objects.Open(dir)}
	t.Cleanup(repo.Store.Close)
	t.Cleanup(repo.Close)
	return repo
}

func TestAForkOfALostCommitFailsAtOnce(t *testing.T) {
	dir := t.TempDir()
	repo := openRepo(t, dir)
	// So long a result has the state cached.
	result := strings.Repeat("a", cacheEvery.bytes)
	parent, _ := take(t, repo, "", Input{Data: piSession("one", "", result)})
	log := filepath.Join(dir, "objects", "log-00000001")
	data, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	data[bytes.Index(data, parent.Head[:])] ^= 1
	if err := os.WriteFile(log, data, 0o600); err != nil {
		t.Fatal(err)
	}
	repo.Close()
	repo.Store.Close()
	_, findErr := repo.FindID(parent.Head.Short())
	_, _, importErr := repo.Import(t.Context(), "", Input{Data: piSession("two", "", result)}, Setup{})
	for _, err := range []error{findErr, importErr, repo.Fork(t.Context(), "fork", open(t, repo, "pi/one"))} {
		if !errors.Is(err, objects.ErrCorrupt) {
			t.Errorf("got %v", err)
		}
	}
}
