package transcripttest

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// SharedFiles returns the files that match patterns such as "corpus/edge/*/*" in the folder "shared" beside the module.
// That data is not the project's, so the test is skipped where it is absent.
func SharedFiles(t testing.TB, patterns ...string) []string {
	t.Helper()
	root, err := os.Getwd()
	for err == nil && root != filepath.Dir(root) {
		if _, missing := os.Stat(filepath.Join(root, "go.mod")); missing == nil {
			break
		}
		root = filepath.Dir(root)
	}
	var paths []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(filepath.Join(root, "..", "shared", pattern))
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, matches...)
	}
	if len(paths) == 0 {
		t.Skip("the recorded sessions are not in ../shared")
	}
	return paths
}

// HostSamples are the patterns of the transcripts that real hosts wrote.
var HostSamples = []string{
	"reference/host-samples/pi/session-*.jsonl",
	"reference/host-samples/claude/*session/*.jsonl",
	"reference/host-samples/claude/session/*/subagents/*.jsonl",
	"reference/host-samples/codex/*/rollout-*.jsonl",
	"reference/host-samples/opencode/v?-export*.json",
}

// ReadFile returns a file's bytes, decompressed if its name ends in ".gz".
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil && filepath.Ext(path) == ".gz" {
		var in io.Reader
		if in, err = gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, err = io.ReadAll(in)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}
