package skills

import (
	"cmp"
	"slices"

	"github.com/jevctx/jevctx/branch/hosts"
)

// Find returns the skills that a host would offer to a session in dir.
// Where no host has that name, it returns those of all hosts, and closes any that one of them would.
func Find(host, dir string) *Catalog {
	var w walker
	if one := named(host); one != nil {
		found := w.find(one, dir)
		return newCatalog(found, w.problems)
	}
	var found []Skill
	byPath := map[string]int{}
	for _, host := range hosts.All {
		own := w.find(host, dir)
		found = slices.Grow(found, max(0, len(own)-len(found)))
		for _, skill := range own {
			if i, seen := byPath[skill.Path]; seen {
				found[i].Closed, found[i].needsApproval = found[i].Closed || skill.Closed, found[i].needsApproval || skill.needsApproval
				continue
			}
			skill.conditional, skill.hasPlaceholders, byPath[skill.Path] = false, true, len(found)
			found = append(found, skill)
		}
	}
	return newCatalog(moveBack(found, func(skill Skill) bool { return !skill.source.InProject }), w.problems)
}

func named(name string) *hosts.Host {
	for _, host := range hosts.All {
		if host.Name == name {
			return host
		}
	}
	return nil
}

// find returns one host's skills in its order of precedence.
func (w *walker) find(host *hosts.Host, dir string) []Skill {
	rules := host.Skills(dir)
	found := w.walkAll(nil, rules.Sources)
	if rules.PluginIn != nil {
		for _, folder := range w.others {
			found = w.walkAll(found, rules.PluginIn(folder))
		}
	}
	mayDisable := slices.ContainsFunc(rules.Sources, func(source hosts.SkillSource) bool { return source.Disabled != nil })
	disabled := map[string]bool{}
	for i := range found {
		skill := &found[i]
		skill.hasPlaceholders, skill.conditional = host == hosts.Claude, skill.conditional && host == hosts.Claude
		permission := rules.Permission(skill.Name)
		// Claude Code knows a skill by both names. OpenCode V1 goes by the front matter, and V2 by the folder.
		if skill.alias != "" && (host == hosts.Claude || host == hosts.OpenCode) {
			permission = max(permission, rules.Permission(skill.alias))
		}
		skill.permit(permission)
		// A path that two sources hold is the first one's.
		if _, seen := disabled[skill.Path]; !seen && mayDisable {
			disabled[skill.Path] = skill.source.Disabled != nil && skill.source.Disabled(skill.Path)
		}
		skill.Closed = skill.Closed || disabled[skill.Path]
	}
	return moveBack(found, func(skill Skill) bool { return disabled[skill.Path] })
}

func (s *Skill) permit(permission hosts.Permission) {
	s.Closed, s.needsApproval = s.Closed || permission == hosts.Deny, permission == hosts.Ask
}

// moveBack puts some skills behind the others, and keeps the order of each kind.
func moveBack(skills []Skill, back func(Skill) bool) []Skill {
	first := slices.IndexFunc(skills, back)
	if first < 0 || !slices.ContainsFunc(skills[first:], func(skill Skill) bool { return !back(skill) }) {
		return skills
	}
	moved := slices.DeleteFunc(slices.Clone(skills), func(skill Skill) bool { return !back(skill) })
	return append(slices.DeleteFunc(skills, back), moved...)
}

// InSession returns the skills of a running host, given the list that it gave its model, if any.
func InSession(host, dir string, list []byte) *Catalog {
	listed, err := FromList(list)
	if err != nil || len(list) == 0 || named(host) == nil {
		return Find(host, dir)
	}
	rules := named(host).Skills(dir)
	if named(host) != hosts.Claude {
		// The host has left out what is denied, by rules that only it may know.
		for i, skill := range listed.skills {
			listed.skills[i].needsApproval = rules.Permission(skill.Name) == hosts.Ask
		}
		return listed
	}
	// Claude Code lists denied skills too, and no paths. Its list adds those that are built in, and the conditional ones that now apply.
	found := Find(host, dir)
	for _, skill := range listed.skills {
		if i := slices.IndexFunc(found.skills, func(own Skill) bool { return own.Name == skill.Name }); i >= 0 {
			found.skills[i].conditional = false
			continue
		}
		skill.permit(max(rules.Permission(skill.Name), rules.Permission(cmp.Or(skill.alias, skill.Name))))
		found.skills = append(found.skills, skill)
	}
	return found
}
