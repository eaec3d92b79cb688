package call

import "strings"

// CodexHeader returns the length of the timings and counts that Codex puts before a command's output, or 0.
func CodexHeader(text string) int {
	const end, longest = "\nOutput:\n", 400
	before, _, found := strings.Cut(text[:min(len(text), longest)], end)
	if !found || !strings.Contains(before, "Wall time") {
		return 0
	}
	return len(before) + len(end)
}
