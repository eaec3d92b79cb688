package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

// validate prints jevctx's figures on sessions whose repositories were left out of training.
func validate(corpus, pattern string, sources []*source, folds int) error {
	scratch, err := os.MkdirTemp("", "jevctx-validate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	foldOf := divide(sources, folds)
	var all []gjson.Result
	for fold := range folds {
		var files []string
		for _, s := range sources {
			if matches, _ := path.Match(pattern, s.file); matches && foldOf[s.repository] == fold {
				files = append(files, filepath.Join(corpus, s.file))
			}
		}
		if len(files) == 0 {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return foldOf[s.repository] == fold })
		sessions, err := replayWith(others, files, scratch)
		if err != nil {
			return err
		}
		summarize(fmt.Sprintf("fold %d", fold+1), sessions)
		all = append(all, sessions...)
	}
	if len(all) == 0 {
		return fmt.Errorf("no session matches %q", pattern)
	}
	summarize("all", all)
	return nil
}

// divide gives each repository a fold, so that the folds have about as many requests each.
func divide(sources []*source, folds int) map[string]int {
	requests := map[string]int{}
	for _, s := range sources {
		requests[s.repository] += s.requests
	}
	largestFirst := func(a, b string) int { return cmp.Or(requests[b]-requests[a], cmp.Compare(a, b)) }
	foldOf, sizes := map[string]int{}, make([]int, folds)
	for _, repository := range slices.SortedFunc(maps.Keys(requests), largestFirst) {
		fold := slices.Index(sizes, slices.Min(sizes))
		foldOf[repository], sizes[fold] = fold, sizes[fold]+requests[repository]
	}
	return foldOf
}

// replayWith builds jevctx with weights fitted to some sources, and returns its report on each file.
func replayWith(sources []*source, files []string, scratch string) ([]gjson.Result, error) {
	weights, overlay, binary := filepath.Join(scratch, "weights.bin"), filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "jevctx.exe")
	if err := fit(sources, weights); err != nil {
		return nil, err
	}
	replacement, err := json.Marshal(map[string]map[string]string{"Replace": {weightsFile: weights}})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(overlay, replacement, 0o600); err != nil {
		return nil, err
	}
	build := exec.Command("go", "build", "-overlay", overlay, "-o", binary, "./cmd/jevctx")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("build jevctx: %w", err)
	}
	replay := exec.Command(binary, append([]string{"replay", "--json"}, files...)...)
	// The figures are for the defaults, whatever the user has set.
	replay.Env, replay.Stderr = []string{"HOME=" + scratch, "USERPROFILE=" + scratch}, os.Stderr
	report, err := replay.Output()
	if err != nil {
		return nil, fmt.Errorf("replay: %w", err)
	}
	return gjson.GetBytes(report, "sessions").Array(), nil
}

func summarize(label string, sessions []gjson.Result) {
	var requests, misses, cost, unpruned, worst float64
	for _, session := range sessions {
		own := session.Get(`policies.#(baseline==false)`)
		requests, misses = requests+session.Get("requests").Num, misses+own.Get("misses").Num
		cost, unpruned = cost+own.Get("cost_tokens").Num, unpruned+session.Get("policies.0.cost_tokens").Num
		worst = max(worst, own.Get("bill").Num)
	}
	fmt.Printf("%-7s %3d sessions %5.0f requests  bill %.3f  misses %.2f%%  worst %.3f\n", label, len(sessions), requests, cost/unpruned, 100*misses/requests, worst)
}
