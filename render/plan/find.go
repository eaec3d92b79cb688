package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// findTexts returns the indexes of the live items that a user names, each by the start of an id or by a file's name.
func findTexts(s *branch.Session, names []string) ([]int, error) {
	var indexes []int
	for _, name := range names {
		matches, err := findText(s, name)
		if err != nil {
			return nil, err
		}
		indexes = append(indexes, matches...)
	}
	slices.Sort(indexes)
	return slices.Compact(indexes), nil
}

func findText(s *branch.Session, name string) ([]int, error) {
	indexes, err := findID(s, name)
	if len(indexes) > 0 || err != nil {
		return indexes, err
	}
	indexes, err = findFile(s, name)
	if len(indexes) > 0 || err != nil {
		return indexes, err
	}
	if strings.Trim(strings.ToLower(name), "0123456789abcdef") != "" {
		err := fmt.Errorf("no result in the live context of %s shows a file named %q", s.Name, name)
		return nil, hint.With(err, "run 'jevctx diff --stat' to list hidden results")
	}
	if _, err := s.Repo().FindID(name); err != nil {
		return nil, err
	}
	return nil, hint.With(fmt.Errorf("%s is not in the live context of %s", name, s.Name),
		"name its branch with --branch, or read it with 'jevctx show "+name+"'")
}

// findID returns the indexes of the live items whose text, or stored full output, has an id with a prefix.
func findID(s *branch.Session, prefix string) ([]int, error) {
	if len(prefix) < branch.ShortestPrefix {
		return nil, nil
	}
	digits := strings.ToLower(prefix)
	var indexes []int
	distinct := map[objects.ID]bool{}
	for i, item := range s.Items() {
		ids := []objects.ID{item.ID}
		if item.Kind == transcript.Result {
			ids = append(ids, s.Outputs[item.CallID].ID)
		}
		for _, id := range ids {
			if !id.IsZero() && strings.HasPrefix(id.String(), digits) {
				indexes = append(indexes, i)
				distinct[id] = true
			}
		}
	}
	if len(distinct) > 1 {
		err := fmt.Errorf("%d texts have an id that starts with %q", len(distinct), prefix)
		return nil, hint.With(err, "give more digits")
	}
	return indexes, nil
}
