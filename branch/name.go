package branch

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects/hint"
)

const longestName = 200

func fitsName(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) && r != '~' }

// CheckName says why a text cannot name a branch, if it cannot.
func CheckName(name string) error {
	fitsLength := name != "" && len(name) <= longestName
	hasBadRune := strings.ContainsFunc(name, func(r rune) bool { return !fitsName(r) })
	if !fitsLength || hasBadRune || name[0] == '-' {
		return hint.With(fmt.Errorf("%q cannot be a branch name", name),
			fmt.Sprintf("use up to %d characters, with no spaces, no '~' and no leading '-'", longestName))
	}
	return nil
}

// NameFor returns the branch name of a host's session, or of a subagent within it.
func NameFor(format transcript.Format, session, agent string) string {
	name := string(format) + "/" + cmp.Or(session, "session")
	if agent != "" {
		name += "/" + agent
	}
	return fitName(name)
}

// fitName makes a valid branch name of any text, with room left for a suffix.
func fitName(text string) string {
	name := strings.Map(func(r rune) rune {
		if !fitsName(r) {
			return '_'
		}
		return r
	}, strings.TrimLeft(text, "-"))
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), longestName-20)], ""), "session")
}
