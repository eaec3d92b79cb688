// Command trainer fits the local judge's weights to a corpus of recorded sessions.
//
//	go run -C judge/local/trainer . CORPUS
//	go run -C judge/local/trainer . -folds DIR CORPUS
//
// It runs in its own folder, so give absolute paths.
// CORPUS/MANIFEST.tsv lists the files, with the columns "file" and "repository". Those in a folder whose name ends in "sessions" are read.
//
// With -folds, the repositories' owners are divided into three groups, and the shipped weights stay as they are.
// For each group N, DIR/N.txt lists its sessions, and "go build -overlay DIR/N.json" builds a jevctx with weights that never saw them.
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

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/judge/local/internal/train"
)

const weightsFile = "../weights.bin"

// A source is one labelled session.
type source struct {
	file, owner string
	format      transcript.Format
	requests    int
	examples    train.Examples
}

func main() {
	folds := flag.String("folds", "", "write weights that leave out each group of owners in turn to this `folder`")
	flag.Parse()
	if err := run(flag.Arg(0), *folds); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(corpus, folds string) error {
	if corpus == "" {
		return errors.New("usage: trainer [-folds DIR] CORPUS")
	}
	sources, err := label(corpus)
	if err != nil {
		return err
	}
	if folds != "" {
		return writeFolds(sources, folds)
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
	reader.Comma = '\t'
	reader.LazyQuotes = true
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
		file := row[slices.Index(rows[0], "file")]
		if folder, _, _ := strings.Cut(file, "/"); strings.HasSuffix(folder, "sessions") {
			owner, _, _ := strings.Cut(row[slices.Index(rows[0], "repository")], "/")
			s := &source{file: filepath.Join(corpus, file), owner: owner}
			sources = append(sources, s)
			group.Go(s.label)
		}
	}
	return sources, group.Wait()
}

func (s *source) label() error {
	data, err := stream.Read(s.file, nil)
	if err != nil {
		return err
	}
	document, err := transcript.Split(data)
	if err != nil {
		return fmt.Errorf("%s: %w", s.file, err)
	}
	session := hindsight.Read(document)
	s.format = document.Format
	s.requests = len(session.Requests)
	s.examples = train.Label(session)
	return nil
}

func fit(sources []*source, path string) error {
	examples := make([]train.Examples, len(sources))
	for i, s := range sources {
		examples[i] = s.examples
	}
	weights := train.Fit(examples).Encode()
	fmt.Fprintf(os.Stderr, "trained on %d sessions: %d bytes of weights\n", len(sources), len(weights))
	return os.WriteFile(path, weights, 0o644)
}
