// Package skills finds an agent's skills and picks the ones that a task needs.
//
// A skill that is closed to model invocation is never ranked, hinted at or
// loaded, and a broken one never blocks another. Only names and descriptions
// are ever sent to Jev.
package skills

import (
	"slices"

	"github.com/jevctx/jevctx/branch/hosts"
)

// A Skill is one SKILL.md file, or one entry of a host's own list.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Path is empty for a skill that is built into its host.
	Path string `json:"path"`
	// Closed means that only the user may invoke the skill.
	Closed bool `json:"closed,omitempty"`

	// alias is the skill's other name, where its folder and its front matter differ.
	alias string
	// source is where the skill was found. It is nil for one from a list.
	source *hosts.SkillSource
	// needsApproval means that the user wants to be asked first, which only the host can do.
	needsApproval bool
	// conditional means that Claude Code offers the skill only once the session has touched certain files.
	conditional bool
	// hasPlaceholders means that placeholders in the instructions are filled in, as Claude Code does.
	hasPlaceholders bool
	// policyUnread means that a file beside the skill may yet close it.
	policyUnread bool
	// content is the text of the skill, where the host's list holds it.
	content string
}

// A Catalog holds skills with distinct names, in order of precedence.
type Catalog struct {
	skills []Skill
	// Problems has one error, naming the file, for each skill that was left out.
	Problems []error
}

// newCatalog keeps the first skill of each name.
func newCatalog(found []Skill, problems []error) *Catalog {
	seen := make(map[string]bool, len(found))
	kept := found[:0]
	for _, skill := range found {
		if !seen[skill.Name] {
			seen[skill.Name] = true
			kept = append(kept, skill)
		}
	}
	return &Catalog{skills: kept, Problems: problems}
}

// Len counts the skills, closed ones too.
func (c *Catalog) Len() int { return len(c.skills) }

// All returns the skills, closed ones too.
func (c *Catalog) All() []Skill {
	all := slices.Clone(c.skills)
	for i, skill := range all {
		all[i].Closed = skill.isClosed()
		all[i].policyUnread = false
	}
	return all
}

// Offered returns the skills that a model may use.
func (c *Catalog) Offered() []Skill {
	return slices.DeleteFunc(slices.Clone(c.skills), Skill.isClosed)
}
