// Command trainer fits the local judge's weights to a corpus of recorded sessions. Run it in the module's root.
//
//	go run ./judge/local/trainer CORPUS
//	go run ./judge/local/trainer -validate 'sessions/*/*.jsonl.gz' CORPUS
//
// CORPUS/MANIFEST.tsv lists the files, with the columns "file" and "repository".
// Validation writes no weights. It replays each matching session through a
// jevctx that was built with weights which never saw that session's repository.
package main

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/judge/local/train"
)

const weightsFile = "judge/local/weights.bin"

// A source is one labelled session. Its file is relative to the corpus.
type source struct {
	file, repository string
	requests         int
	examples         train.Examples
}

func main() {
	pattern := flag.String("validate", "", "replay the sessions that match this `pattern`, leaving their repositories out of training")
	folds := flag.Int("folds", 5, "how many groups of repositories to leave out in turn")
	flag.Parse()
	if err := run(flag.Arg(0), *pattern, *folds); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(corpus, pattern string, folds int) error {
	if corpus == "" || folds < 2 {
		return errors.New("usage: trainer [-validate PATTERN] [-folds N] CORPUS, with N at least 2")
	}
	sources, err := label(corpus)
	if err != nil {
		return err
	}
	if pattern != "" {
		return validate(corpus, pattern, sources, folds)
	}
	return fit(sources, weightsFile)
}

func label(corpus string) ([]*source, error) {
	manifest, err := os.Open(filepath.Join(corpus, "MANIFEST.tsv"))
	if err != nil {
		return nil, err
	}
	defer manifest.Close()
	reader := csv.NewReader(manifest)
	reader.Comma, reader.LazyQuotes = '\t', true
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("read the manifest: %w", err)
	}
	if len(rows) == 0 || !slices.Contains(rows[0], "file") || !slices.Contains(rows[0], "repository") {
		return nil, errors.New(`the manifest needs the columns "file" and "repository"`)
	}
	var sources []*source
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, row := range rows[1:] {
		s := &source{file: row[slices.Index(rows[0], "file")], repository: row[slices.Index(rows[0], "repository")]}
		if strings.HasPrefix(s.file, "sessions/") {
			sources = append(sources, s)
			group.Go(func() error { return s.label(corpus) })
		}
	}
	return sources, group.Wait()
}

func (s *source) label(corpus string) error {
	data, err := branch.ReadInput(filepath.Join(corpus, s.file), nil)
	if err != nil {
		return err
	}
	document, err := transcript.Split(data)
	if err != nil {
		return fmt.Errorf("%s: %w", s.file, err)
	}
	session := hindsight.Read(document)
	s.requests, s.examples = len(session.Requests), train.Label(session)
	return nil
}

func fit(sources []*source, path string) error {
	examples := make([]train.Examples, len(sources))
	for i, s := range sources {
		examples[i] = s.examples
	}
	weights, err := train.Fit(examples).MarshalBinary()
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "trained on %d sessions: %d bytes of weights\n", len(sources), len(weights))
	return os.WriteFile(path, weights, 0o644)
}
