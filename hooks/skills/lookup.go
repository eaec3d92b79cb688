package skills

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// lookup tries ever looser spellings of a name, and stops at the first that fits any skill.
func (c *Catalog) lookup(name string) (Skill, error) {
	wanted := fold(name)
	folderFits := func(path string) bool { return fold(filepath.Base(filepath.Dir(path))) == wanted }
	for _, fits := range []func(Skill) bool{
		func(s Skill) bool { return s.Name == name },
		func(s Skill) bool { return fold(s.Name) == wanted },
		func(s Skill) bool { return s.alias != "" && fold(s.alias) == wanted },
		func(s Skill) bool { return fold(unqualified(s.Name)) == wanted },
		func(s Skill) bool { return s.alias != "" && fold(unqualified(s.alias)) == wanted },
		func(s Skill) bool { return filepath.Base(s.Path) == skillFile && folderFits(s.Path) },
	} {
		var fitting []Skill
		for _, skill := range c.skills {
			if fits(skill) {
				fitting = append(fitting, skill)
			}
		}
		if len(fitting) == 1 {
			return fitting[0], nil
		}
		if len(fitting) > 1 {
			return Skill{}, fmt.Errorf("skill %q could be %s", name, joinNames(fitting, " or "))
		}
	}
	for _, problem := range c.Problems {
		if broken, ok := errors.AsType[*brokenError](problem); ok && folderFits(broken.path) {
			return Skill{}, fmt.Errorf("skill %q is broken: %w", name, broken)
		}
	}
	if near := c.nearMisses(wanted); len(near) > 0 {
		return Skill{}, fmt.Errorf("no skill named %q; did you mean %s?", name, joinNames(near, " or "))
	}
	return Skill{}, fmt.Errorf("no skill named %q", name)
}

// nearMisses returns the offered skills whose names share the most pairs of letters with wanted.
func (c *Catalog) nearMisses(wanted string) []Skill {
	const most, leastLikeness = 3, 0.5
	pairs := map[string]bool{}
	padded := " " + wanted + " "
	for i := range len(padded) - 1 {
		pairs[padded[i:i+2]] = true
	}
	likeness := map[string]float64{}
	var near []Skill
	for _, skill := range c.Offered() {
		name := " " + fold(unqualified(skill.Name)) + " "
		shared := 0
		for i := range len(name) - 1 {
			if pairs[name[i:i+2]] {
				shared++
			}
		}
		score := 2 * float64(shared) / float64(len(name)+len(padded)-2)
		if len(wanted) > 2 && strings.Contains(name, wanted) {
			score += leastLikeness
		}
		if score >= leastLikeness {
			likeness[skill.Name] = score
			near = append(near, skill)
		}
	}
	slices.SortStableFunc(near, func(a, b Skill) int { return cmp.Compare(likeness[b.Name], likeness[a.Name]) })
	return near[:min(len(near), most)]
}

// fold keeps only a name's letters and digits, in lower case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// unqualified drops a plugin's prefix.
func unqualified(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }

func joinNames(skills []Skill, separator string) string {
	names := make([]string, len(skills))
	for i, skill := range skills {
		names[i] = skill.Name
	}
	return strings.Join(names, separator)
}
