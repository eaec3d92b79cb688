package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects/hint"
)

// findFile returns the indexes of the live results that show a file. The name is a path from the session's folder, or the end of one.
func findFile(s *branch.Session, name string) ([]int, error) {
	var results, calls []int
	for i := range s.Items() {
		if s.Items()[i].Kind == transcript.Result && s.CallOf(i) >= 0 {
			results = append(results, i)
			calls = append(calls, s.CallOf(i))
		}
	}
	arguments, err := s.Texts(calls...)
	if err != nil {
		return nil, fmt.Errorf("read the calls of %s: %w", s.Name, err)
	}
	folder := s.Source.Folder + "/"
	relative := func(file string) string {
		return strings.TrimPrefix(path.Clean(strings.ReplaceAll(file, `\`, "/")), strings.ReplaceAll(folder, `\`, "/"))
	}
	wanted, byFile := relative(name), map[string][]int{}
	var files []string
	for n, index := range results {
		made := call.Parse(s.Items()[index].Tool, arguments[n])
		for _, file := range made.Files {
			file = relative(file)
			if made.Action != call.Edit && (file == wanted || strings.HasSuffix(file, "/"+wanted)) {
				if byFile[file] == nil {
					files = append(files, file)
				}
				byFile[file] = append(byFile[file], index)
			}
		}
	}
	switch {
	case slices.Contains(files, wanted):
		return byFile[wanted], nil
	case len(files) == 1:
		return byFile[files[0]], nil
	case len(files) > 1:
		examples := strings.Join(files[:min(len(files), 5)], ", ")
		return nil, hint.With(fmt.Errorf("%d files are named %s: %s", len(files), name, examples), "give more of the path")
	}
	return nil, nil
}
