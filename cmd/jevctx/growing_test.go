package main

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

func TestImportingInPiecesEqualsImportingWhole(t *testing.T) {
	inEveryDialect(t, func(w workspace, options transcripttest.Options) {
		options.Rewinds, options.Compaction, options.ResultLines = true, true, 20
		session, r := transcripttest.New(options), rand.New(rand.NewPCG(options.Seed, 1))
		session.Turn()
		for range 6 {
			written := len(session.Bytes())
			session.Turn()
			session.Turn()
			data := session.Bytes()
			// A host that appends lines can be caught in the middle of one.
			if !bytes.HasSuffix(data, []byte("\n]}\n")) {
				data = data[:written+r.IntN(len(data)-written)]
			}
			w.take(data)
		}
		whole := newWorkspace(w.T)
		w.take(session.Bytes())
		whole.take(session.Bytes())
		w.same("the export", w.run("export", "s"), session.Bytes())
		for _, output := range []transcript.Output{transcript.AsNative, transcript.AsAnthropic} {
			w.same("the raw render", w.render(output, "--raw"), whole.render(output, "--raw"))
		}
	})
}

// The model's thinking is made over each request as it was sent, while the user restores and switches pruning off.
func TestSignedThinkingStaysValid(t *testing.T) {
	for seed, dialect := range []transcripttest.Dialect{transcripttest.Pi, transcripttest.Claude, transcripttest.OpenCodeV2, transcripttest.Anthropic} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			newWorkspace(t).converse(transcripttest.Options{Dialect: dialect, Seed: uint64(seed), Thinking: true, Idle: true, Rewinds: true, Compaction: true}, 40)
		})
	}
}

func (w workspace) converse(options transcripttest.Options, requests int) {
	session, r := transcripttest.New(options), rand.New(rand.NewPCG(options.Seed, 2))
	var bindings transcripttest.Bindings
	var history []string
	sent := 0
	session.Step()
	w.take(session.Bytes())
	for n := range requests {
		w.save(session.Bytes())
		request := w.render(transcript.AsAnthropic, "--update")
		if err := bindings.Check(request); err != nil {
			w.Fatalf("request %d: %v\n%s", n, err, w.run("log", "s"))
		}
		signatures, err := transcripttest.Signatures(request)
		sent += len(signatures)
		session.Step()
		if err != nil || bindings.Bind(request, session.Signatures...) != nil {
			w.Fatal("the request cannot be read")
		}
		if session.Waiting() {
			continue
		}
		w.take(session.Bytes())
		history = append(history, w.head())
		switch hidden, choice := w.hidden(), r.IntN(5); {
		case choice == 0:
			w.run("config", "mode", []string{"off", "on", "on"}[r.IntN(3)], "--branch", "s")
		case len(hidden) == 0:
		case choice == 1:
			w.run("restore", hidden[r.IntN(len(hidden))].ID, "--branch", "s")
		case choice == 2:
			w.run("restore", "--to", history[r.IntN(len(history))], "--branch", "s")
		case choice == 3:
			w.run("restore", "--all", "--branch", "s")
		}
		session.Step()
	}
	if sent == 0 {
		w.Error("no thinking was ever sent")
	}
}

func TestFilesAsUsersSaveThemGiveTheSameRender(t *testing.T) {
	clean := transcripttest.Generate(transcripttest.Options{Dialect: transcripttest.Claude, Idle: true}, 80)
	reference := newWorkspace(t)
	reference.take(clean)
	want := reference.render(transcript.AsOpenAI)
	lines := bytes.SplitAfter(clean, []byte("\n"))
	for name, data := range map[string][]byte{
		"CRLF and a byte-order mark": append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...),
		"blank lines":                bytes.Join(lines, []byte("\n")),
		"pretty-printed":             bytes.ReplaceAll(clean, []byte(`{"`), []byte("{\n  \"")),
		"a half-written last line":   slices.Concat(clean, lines[1][:40]),
		"a broken line":              bytes.Join(slices.Insert(slices.Clone(lines), 6, []byte("{\"type\":\"us\n")), nil),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			_, stderr, err := w.try("import", w.save(data), "--branch", "s")
			if err != nil || strings.Contains(stderr, "line 7") != (name == "a broken line") {
				t.Fatalf("%v\n%s", err, stderr)
			}
			w.same("the export", w.run("export", "s"), data)
			w.same("the render", w.render(transcript.AsOpenAI), want)
		})
	}
}

func TestARefusedFileLeavesTheStoreAsItWas(t *testing.T) {
	w := newWorkspace(t)
	w.take(transcripttest.Generate(transcripttest.Options{}, 10))
	store := func() (content []byte) {
		err := filepath.WalkDir(filepath.Join(w.home, "store"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			content = slices.Concat(content, []byte(path), data)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	before := store()
	for cause, data := range map[string]string{
		"empty":           "",
		"not JSON":        "# Notes\n",
		"no messages":     `{"name":"left-pad"}`,
		"cut short":       "[\n{\"role\":\"user\",",
		"no conversation": `{"type":"session","id":"a"}` + "\n",
		"1000 levels":     strings.Repeat("[", 2000),
	} {
		if _, stderr, err := w.try("import", w.save([]byte(data)), "--branch", "s"); err == nil || !strings.Contains(stderr, cause) || !strings.Contains(stderr, "hint") {
			t.Errorf("%s: got %v\n%s", cause, err, stderr)
		}
	}
	w.same("the store", store(), before)
}
