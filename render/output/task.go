package output

import (
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/redact"
)

const (
	promptCount = 3
	promptRunes = 500
	// activeFor is how long a session's prompts are taken to say what its folder's commands are for.
	activeFor = 2 * time.Hour
)

// SessionTask returns a session's latest prompts, the newest first, as the task by which to prune a command's output.
// The task is only a hint, so a session that cannot be read gives none.
func SessionTask(s *branch.Session) string {
	var indexes []int
	for i, item := range slices.Backward(s.Items()) {
		if item.Kind == transcript.Text && item.Role == transcript.User && !item.Injected {
			indexes = append(indexes, i)
		}
		if len(indexes) == promptCount {
			break
		}
	}
	prompts, _ := s.Texts(indexes...)
	for i, prompt := range prompts {
		prompts[i] = redact.Head(prompt, promptRunes)
	}
	return strings.Join(prompts, "\n")
}

// FolderTask returns the [SessionTask] of the session that is active in a folder, if there is one.
func FolderTask(repo *branch.Repo, folder string) string {
	tip, err := repo.Latest(folder)
	if err != nil || time.Since(tip.Updated) > activeFor {
		return ""
	}
	session, err := repo.Open(tip.Name)
	if err != nil {
		return ""
	}
	return SessionTask(session)
}
