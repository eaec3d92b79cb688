package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
)

const folds = 3

// writeFolds writes, for each group of owners, the weights that the others teach, an overlay for go build, and a list of its sessions.
func writeFolds(sources []*source, dir string) error {
	shipped, err := filepath.Abs(weightsFile)
	if err != nil {
		return fmt.Errorf("find the weights: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	foldOf := divide(sources)
	for fold := range folds {
		var others []*source
		var list []byte
		for _, s := range sources {
			if foldOf[s.owner] == fold {
				list = fmt.Appendln(list, s.file)
			} else {
				others = append(others, s)
			}
		}
		name := filepath.Join(dir, fmt.Sprint(fold+1))
		overlay, err := json.Marshal(map[string]map[string]string{"Replace": {shipped: name + ".bin"}})
		if err != nil {
			return fmt.Errorf("encode the overlay: %w", err)
		}
		err = errors.Join(
			fit(others, name+".bin"),
			os.WriteFile(name+".json", overlay, 0o644),
			os.WriteFile(name+".txt", list, 0o644),
		)
		if err != nil {
			return fmt.Errorf("write fold %d: %w", fold+1, err)
		}
	}
	return nil
}

// divide gives each owner a fold, so that the folds have about as many requests each of every agent.
func divide(sources []*source) map[string]int {
	owned, total := map[string][]*source{}, map[string]int{}
	for _, s := range sources {
		owned[s.owner] = append(owned[s.owner], s)
		total[s.owner] += s.requests
	}
	largestFirst := func(a, b string) int { return cmp.Or(total[b]-total[a], cmp.Compare(a, b)) }
	foldOf, sizes := map[string]int{}, map[transcript.Format][folds]int{}
	for _, owner := range slices.SortedFunc(maps.Keys(total), largestFirst) {
		crowding := make([]int, folds)
		for _, s := range owned[owner] {
			for fold, size := range sizes[s.format] {
				crowding[fold] += size * s.requests
			}
		}
		foldOf[owner] = slices.Index(crowding, slices.Min(crowding))
		for _, s := range owned[owner] {
			size := sizes[s.format]
			size[foldOf[owner]] += s.requests
			sizes[s.format] = size
		}
	}
	return foldOf
}
