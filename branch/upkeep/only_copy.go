package upkeep

import (
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/objects"
)

// onlyCopy says why importing a branch's file again would not bring all of its text back.
func onlyCopy(repo *branch.Repo, root Root) string {
	log, err := repo.Log(root.id, objects.ID{}, 0)
	if err != nil {
		return "its history is damaged"
	}
	var seen branch.Fingerprint
	records := 0
	for _, commit := range slices.Backward(log) {
		if slices.ContainsFunc(commit.Outputs, func(output branch.CallOutput) bool { return output.Replaced }) {
			return "a hook replaced some of its output"
		}
		m := commit.Messages
		switch {
		case m == nil:
			continue
		case m.Keep < records && commit.Op == branch.OpFork:
			return "it holds messages of the session that it was forked from"
		case m.Keep < records:
			return "its file was rewritten"
		}
		seen = m.Seen
		records = m.Count()
	}
	return whyNotInFile(root.Source, seen)
}

// whyNotInFile returns "" if a file still starts with the bytes that were imported.
func whyNotInFile(path string, seen branch.Fingerprint) string {
	if path == "" {
		return "it came from no file"
	}
	file, err := stream.Open(path, nil)
	if err != nil {
		return "its file is gone"
	}
	defer file.Close()
	hash := xxh3.New()
	size, err := io.Copy(hash, io.LimitReader(file, seen.Size))
	if err != nil || seen != (branch.Fingerprint{Size: size, Hash: hash.Sum64()}) {
		return "its file has changed"
	}
	return ""
}
