package render

import (
	"regexp"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// GrepText searches one stored text, which need belong to no session, until found returns false.
func GrepText(repo *branch.Repo, id objects.ID, pattern *regexp.Regexp, found func(Match) bool) error {
	_, err := grepOutput(repo, pattern, Match{ID: id}, "", false, found)
	return err
}
