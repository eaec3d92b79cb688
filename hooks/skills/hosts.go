package skills

import (
	"cmp"
	"slices"

	"github.com/jevctx/jevctx/branch/hosts"
)

// Find returns the skills that a host would offer to a session in dir.
// Where no host has that name, it returns those of all hosts, and closes any that one of them would.
func Find(host, dir string) *Catalog {
	w := newWalker()
	if one := hostNamed(host); one != nil {
		found := w.skillsOf(one, dir)
		return newCatalog(found, w.problems)
	}
	var found []Skill
	byPath := map[string]int{}
	for _, host := range hosts.All {
		for _, skill := range w.skillsOf(host, dir) {
			if i, seen := byPath[skill.Path]; seen {
				found[i].Closed = found[i].Closed || skill.Closed
				found[i].needsApproval = found[i].needsApproval || skill.needsApproval
				continue
			}
			skill.forAnyHost()
			byPath[skill.Path] = len(found)
			found = append(found, skill)
		}
	}
	found = moveLast(found, func(skill Skill) bool { return !skill.source.InProject })
	return newCatalog(found, w.problems)
}

func hostNamed(name string) *hosts.Host {
	for _, host := range hosts.All {
		if host.Name == name {
			return host
		}
	}
	return nil
}

// skillsOf returns one host's skills in its order of precedence.
func (w *walker) skillsOf(host *hosts.Host, dir string) []Skill {
	rules := host.Skills(dir)
	found := w.appendSkills(nil, rules.Sources)
	if rules.PluginIn != nil {
		for _, folder := range w.mayBePlugins {
			found = w.appendSkills(found, rules.PluginIn(folder))
		}
	}
	isClaude := host == hosts.Claude
	// Claude Code knows a skill by both names. OpenCode V1 goes by the front matter, and V2 by the folder.
	knowsAlias := isClaude || host == hosts.OpenCode
	disabled := make(map[string]bool, len(found))
	for i := range found {
		skill := &found[i]
		skill.hasPlaceholders = isClaude
		skill.conditional = skill.conditional && isClaude

		permission := rules.Permission(skill.Name)
		if knowsAlias && skill.alias != "" {
			permission = max(permission, rules.Permission(skill.alias))
		}
		skill.apply(permission)

		// Of two sources that hold a path, the first decides.
		if _, seen := disabled[skill.Path]; !seen {
			disabled[skill.Path] = skill.source.Disabled != nil && skill.source.Disabled(skill.Path)
		}
		skill.Closed = skill.Closed || disabled[skill.Path]
	}
	return moveLast(found, func(skill Skill) bool { return disabled[skill.Path] })
}

func (s *Skill) apply(permission hosts.Permission) {
	s.Closed = s.Closed || permission == hosts.Deny
	s.needsApproval = permission == hosts.Ask
}

// moveLast puts some skills behind the others, and keeps the order of each kind.
func moveLast(skills []Skill, moves func(Skill) bool) []Skill {
	var moved []Skill
	for _, skill := range skills {
		if moves(skill) {
			moved = append(moved, skill)
		}
	}
	return append(slices.DeleteFunc(skills, moves), moved...)
}

// InSession returns the skills of a running host, given the list that it gave its model, if any.
func InSession(hostName, dir string, list []byte) *Catalog {
	host := hostNamed(hostName)
	listed, err := FromList(list)
	if err != nil || len(list) == 0 || host == nil {
		return Find(hostName, dir)
	}
	rules := host.Skills(dir)
	if host != hosts.Claude {
		// The host has left out what is denied, by rules that only it may know.
		for i, skill := range listed.skills {
			listed.skills[i].needsApproval = rules.Permission(skill.Name) == hosts.Ask
		}
		return listed
	}
	// Claude Code lists denied skills too, and no paths.
	// Its list adds those that are built in, and the conditional ones that now apply.
	found := Find(hostName, dir)
	for _, skill := range listed.skills {
		if i := slices.IndexFunc(found.skills, func(own Skill) bool { return own.Name == skill.Name }); i >= 0 {
			found.skills[i].conditional = false
			continue
		}
		otherName := cmp.Or(skill.alias, skill.Name)
		skill.apply(max(rules.Permission(skill.Name), rules.Permission(otherName)))
		found.skills = append(found.skills, skill)
	}
	return found
}
