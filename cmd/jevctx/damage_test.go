package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
)

// wantClearError accepts a failure that names its cause and a next step.
func (r *rig) wantClearError(got finished, cause string) {
	r.Helper()
	if got.ok || !strings.Contains(got.stderr, cause) || !strings.Contains(got.stderr, "hint:") {
		r.Errorf("want an error about %q, got ok=%v: %s", cause, got.ok, got.stderr)
	}
}

// storeFiles returns the contents of the store's files by their paths.
func (r *rig) storeFiles() map[string][]byte {
	files := map[string][]byte{}
	r.check(filepath.WalkDir(r.store, func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

// damage changes the log at a share of its length.
func (r *rig) damage(share float64, change func(rest []byte)) {
	logs, _ := filepath.Glob(filepath.Join(r.store, "objects", "log-*"))
	data, err := os.ReadFile(logs[0])
	r.check(err)
	change(data[int(share*float64(len(data))):])
	r.check(os.WriteFile(logs[0], data, 0o600))
}

func flipFirst(data []byte) { data[0] ^= 0x10 }

func TestAFlippedByteNeverGivesWrongText(t *testing.T) {
	original := newRig(t)
	path, log := original.write("session", sampleSession(1, 40)), sampleLog(1, 3000)
	original.must("import", path, "--branch", "s")
	id := markedID(original.must("prune", original.write("log", log)))
	owed := ledger{{"export", "s"}: sampleSession(1, 40), {"show", id}: log, {"render", "s"}: original.must("render", "s")}
	const places = 16
	for place := range places {
		r := newRig(t)
		r.check(os.CopyFS(r.store, os.DirFS(original.store)))
		r.damage(float64(place)/places, flipFirst)
		failed := false
		for command, want := range owed {
			if got := r.try("", command[:]...); !got.ok {
				failed = true
				r.wantClearError(got, "damaged")
			} else if got.stdout != want {
				t.Errorf("place %d: %v gave wrong text", place, command)
			}
		}
		if failed {
			r.wantClearError(r.try("", "fsck"), "cannot be read")
		}
		r.requestHook(path)
	}
}

func TestImportingAgainHealsAMessage(t *testing.T) {
	r := newRig(t)
	path := r.write("session", sampleSession(1, 60))
	r.must("import", path, "--branch", "hit")
	r.must("branch", "fork", "hit")
	r.damage(0.5, flipFirst)
	r.must("import", r.write("other", sampleSession(2, 10)), "--branch", "spared")

	got := r.try("", "fsck")
	r.wantClearError(got, "import "+path+" again")
	if !strings.Contains(got.stdout, "branch hit") || !strings.Contains(got.stdout, "branch fork") || strings.Contains(got.stdout, "spared") {
		t.Errorf("fsck named the wrong branches:\n%s", got.stdout)
	}
	r.wantClearError(r.try("", "gc"), "damaged")
	r.must("import", path, "--branch", "hit")
	if got := r.try("", "fsck"); !got.ok {
		t.Errorf("it did not heal: %+v", got)
	}
	r.must("gc")
	r.must("fsck")
	ledger{{"export", "fork"}: sampleSession(1, 60)}.verify(r)
}

func TestRepairSavesWhatFollowsALostWrite(t *testing.T) {
	r := newRig(t)
	lost := r.write("lost", sampleSession(1, 20))
	r.must("import", lost, "--branch", "lost")
	r.must("import", r.write("later", sampleSession(2, 20)), "--branch", "later")
	r.damage(0, func(log []byte) { clear(log[:4096]) })
	r.wantClearError(r.try("", "export", "later"), "jevctx fsck")
	r.wantClearError(r.try("", "fsck"), "fsck --repair")
	r.must("fsck", "--repair")
	r.must("import", lost, "--branch", "lost")
	r.must("gc")
	ledger{{"export", "lost"}: sampleSession(1, 20), {"export", "later"}: sampleSession(2, 20)}.verify(r)
}

func TestAStuckLockStopsNoReaderAndNoHook(t *testing.T) {
	r := newRig(t)
	r.must("import", r.write("session", sampleSession(1, 20)), "--branch", "s")
	lock := flock.New(filepath.Join(r.store, "objects", "write.lock"))
	r.check(lock.Lock())
	defer lock.Close()
	r.must("render", "s")
	r.must("fsck")
	// The message gives the deadline, so no clock is needed to check it.
	message := r.requestHook(r.write("new", sampleSession(2, 60))).Get("error").Str
	_, rest, _ := strings.Cut(message, "waited ")
	waited, _, _ := strings.Cut(rest, " ")
	if deadline, err := time.ParseDuration(waited); err != nil || deadline >= 2*time.Second {
		t.Errorf("the hook said %q", message)
	}
}

func TestUpdateBehindAStuckLockKeepsTheStandingView(t *testing.T) {
	r := newRig(t)
	session := sampleSession(1, 200)
	start := strings.Join(strings.SplitAfter(session, "\n")[:60], "")
	r.must("import", r.write("session", start), "--branch", "s")
	r.must("config", "budget", "1000", "--branch", "s")
	before := r.must("render", "s")
	r.write("session", session)
	lock := flock.New(filepath.Join(r.store, "objects", "write.lock"))
	r.check(lock.Lock())
	defer lock.Close()
	got := r.try("", "render", "s", "--update")
	if !got.ok || !strings.Contains(got.stderr, "locked") || !strings.Contains(before, "[jevctx") || got.stdout != before+session[len(start):] {
		t.Errorf("printed %d bytes after %d, and %q", len(got.stdout), len(before), got.stderr)
	}
}

func TestForgottenTextLeavesTheDisk(t *testing.T) {
	r := newRig(t)
	// A search cannot see into compressed text, so the store must also lose the size of some that is random.
	secret, bulk := rand.Text(), strings.Builder{}
	for range 20_000 {
		bulk.WriteString(rand.Text())
	}
	session := strings.ReplaceAll(sampleSession(1, 200), "--- FAIL", secret+" --- FAIL")
	path := r.write("session", strings.Replace(session, `"cwd"`, `"bulk":"`+bulk.String()+`","cwd"`, 1))
	r.requestHook(path)
	id := markedID(r.must("prune", r.write("log", sampleLog(1, 500)+secret+bulk.String()+"\n")))
	r.must("branch", "--delete", gjson.Get(r.must("branch", "--json"), "0.name").Str)
	r.must("gc")
	r.must("show", id)
	r.must("gc", "--forget", id)
	r.wantClearError(r.try("", "show", id), "forgotten")
	size := 0
	for path, data := range r.storeFiles() {
		if size += len(data); bytes.Contains(data, []byte(secret)) {
			t.Errorf("%s still holds the text", path)
		}
	}
	if size > 10_000 {
		t.Errorf("%d bytes are left", size)
	}
}

func TestMaxSizeForgetsTheOldestAndNoMore(t *testing.T) {
	r := newRig(t)
	names := []string{"a", "b", "c", "d"}
	for i, name := range names {
		r.must("import", r.write(name, sampleSession(uint64(i), 150)), "--branch", name)
	}
	packed := gjson.Get(r.must("gc", "--json"), "bytes_after").Int()
	if got := r.must("gc", "--max-size", fmt.Sprint(packed+100, "B")); strings.Contains(got, "forgot") {
		t.Errorf("a store that fits lost something:\n%s", got)
	}
	limit := packed * 6 / 10
	preview := r.must("gc", "--max-size", fmt.Sprint(limit, "B"), "--dry-run", "--json")
	done := r.must("gc", "--max-size", fmt.Sprint(limit, "B"), "--json")
	for _, report := range []string{preview, done} {
		if got := gjson.Get(report, "forgotten.#.name").Raw; got != `["b","a"]` {
			t.Errorf("forgot %s", got)
		}
	}
	if size := gjson.Get(done, "bytes_after").Int(); size > limit {
		t.Errorf("%d bytes are left, over %d", size, limit)
	}
}

func TestTheStoreIsItsOwnersAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	r := newRig(t)
	r.must("import", r.write("many", manyMessages(0)))
	r.check(filepath.Walk(r.store, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}
