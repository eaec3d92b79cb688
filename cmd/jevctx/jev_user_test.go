package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/objects/testhome"
)

// A jevUser runs the binary in a home of its own, with an environment that points at a test server.
type jevUser struct {
	*testing.T
	server  *jevtest.Server
	session *transcripttest.Session
	home    string
	env     []string
	results int
}

func newJevUser(t *testing.T) *jevUser {
	t.Parallel()
	u := &jevUser{T: t, server: jevtest.New(t), home: t.TempDir()}
	u.env = testhome.Env(u.home, u.server.Env()...)
	u.session = transcripttest.New(transcripttest.Options{Dialect: transcripttest.Claude})
	return u
}

// run fails the test unless the command succeeds.
func (u *jevUser) run(command string) (stdout, stderr string) {
	u.Helper()
	stdout, stderr, err := u.try("", command)
	if err != nil {
		u.Fatalf("jevctx %s: %v\n%s", command, err, stderr)
	}
	return stdout, stderr
}

func (u *jevUser) out(command string) string {
	u.Helper()
	stdout, _ := u.run(command)
	return stdout
}

func (u *jevUser) try(stdin, command string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := exec.Command("jevctx", strings.Fields(command)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = u.home, u.env, strings.NewReader(stdin), &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// noise is text in which nothing stands out, and that is no log.
func noise(tag string, lines int) string {
	random := rand.New(rand.NewPCG(uint64(len(tag)), uint64(lines)))
	words := strings.Fields("the quiet river turns past an old mill and under seven stone bridges before evening comes")
	var text strings.Builder
	for range lines {
		text.WriteString(tag)
		for range 9 {
			text.WriteString(" " + words[random.IntN(len(words))])
		}
		text.WriteString("\n")
	}
	return text.String()
}

// tagOf is a word that only the nth result holds.
func tagOf(n int) string { return fmt.Sprintf("tag%c%c", 'a'+n/26%26, 'a'+n%26) }

// turn adds a prompt and one step for each result, then saves the transcript.
func (u *jevUser) turn(prompt string, results ...string) {
	u.session.Prompt(prompt)
	for _, result := range results {
		u.results++
		u.session.Reply("", transcripttest.Call{Tool: "lookup", Arguments: map[string]any{"url": fmt.Sprint("page/", u.results)}, Result: result})
	}
	u.session.Reply("Done.")
	if err := os.WriteFile(filepath.Join(u.home, "s.jsonl"), u.session.Bytes(), 0o600); err != nil {
		u.Fatal(err)
	}
}

// work adds a turn with that many results of one chunk each.
func (u *jevUser) work(prompt string, count int) {
	results := make([]string, count)
	for i := range results {
		results[i] = noise(tagOf(u.results+i), 30)
	}
	u.turn(prompt, results...)
}

// score answers by the first of the words that a question mentions, and otherwise with the last argument.
func (u *jevUser) score(scores map[string]float64, otherwise float64) {
	u.server.Answer(func(q jevtest.Question) jevtest.Answer {
		for word, score := range scores {
			if q.Mentions(word) {
				return jevtest.Answer{Noul: score}
			}
		}
		return jevtest.Answer{Noul: otherwise}
	})
}

// asked runs a command and returns the questions that the server received meanwhile.
func (u *jevUser) asked(command string) (questions []jevtest.Question) {
	u.Helper()
	before := len(u.server.Requests())
	u.run(command)
	for _, request := range u.server.Requests()[before:] {
		questions = append(questions, request.Questions...)
	}
	return questions
}

// whole reports whether a render shows all of the nth result that work made.
func whole(rendered string, n int) bool { return strings.Contains(rendered, noise(tagOf(n), 30)) }

func (u *jevUser) expect(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			u.Errorf("expected %q in:\n%.1500s", part, text)
		}
	}
}

// filesWith lists the files in the home that hold a text.
func (u *jevUser) filesWith(text string) (names []string) {
	err := filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			names = append(names, entry.Name())
		}
		return err
	})
	if err != nil {
		u.Fatal(err)
	}
	return names
}
