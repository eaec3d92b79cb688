package skills

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// maxLoaded is the most skills that one call loads.
const maxLoaded = 5

// A Loaded skill has its instructions.
type Loaded struct {
	Skill
	Content string `json:"content"`
}

// String frames the instructions for a model, and says where their relative paths start.
func (l Loaded) String() string {
	attributes := `name="` + html.EscapeString(l.Name) + `"`
	if l.Path != "" {
		attributes += ` dir="` + html.EscapeString(oneLine(filepath.Dir(l.Path))) + `"`
	}
	return fmt.Sprintf("<skill %s>\n%s\n</skill>", attributes, l.Content)
}

// Load returns the named skills, and an error for each name that failed. Case and separators are forgiven.
func (c *Catalog) Load(names []string, with Invocation) (loaded []Loaded, failed []error) {
	if len(names) == 0 || len(names) > maxLoaded {
		return nil, []error{fmt.Errorf("names: want 1 to %d, got %d", maxLoaded, len(names))}
	}
	for _, name := range names {
		skill, err := c.lookup(name)
		if err != nil {
			failed = append(failed, err)
			continue
		}
		if slices.ContainsFunc(loaded, func(l Loaded) bool { return l.Name == skill.Name }) {
			continue
		}
		if l, err := skill.load(with); err != nil {
			failed = append(failed, err)
		} else {
			loaded = append(loaded, l)
		}
	}
	return loaded, failed
}

// load reads the skill's instructions, without their front matter.
func (s Skill) load(with Invocation) (Loaded, error) {
	text := s.content
	var err error
	switch {
	case s.conditional && !s.Closed:
		return Loaded{}, fmt.Errorf("skill %q applies only once the files in its paths field are in use", s.Name)
	case s.isClosed():
		return Loaded{}, fmt.Errorf("skill %q is closed to models; only the user can invoke it", s.Name)
	case s.needsApproval:
		return Loaded{}, fmt.Errorf("skill %q needs the user's approval; load it with the host's own skill tool, or ask the user to invoke it", s.Name)
	case text != "":
	case s.Path == "":
		return Loaded{}, fmt.Errorf("skill %q has no file; load it with the host's own skill tool", s.Name)
	default:
		if text, err = readWhole(s.Path); err != nil {
			return Loaded{}, fmt.Errorf("load skill %q: %w", s.Name, err)
		}
	}
	front, body, err := splitFrontMatter(text)
	if err != nil {
		body = text
	}
	return Loaded{s, s.fillIn(cmp.Or(strings.TrimSpace(body), s.Description), splitFields(front), with)}, nil
}

// lookup tries ever looser spellings, and stops at the first that fits any skill.
func (c *Catalog) lookup(name string) (Skill, error) {
	wanted := fold(name)
	for _, fits := range []func(Skill) bool{
		func(s Skill) bool { return s.Name == name },
		func(s Skill) bool { return fold(s.Name) == wanted },
		func(s Skill) bool { return s.alias != "" && fold(s.alias) == wanted },
		func(s Skill) bool { return fold(unqualified(s.Name)) == wanted },
		func(s Skill) bool { return s.alias != "" && fold(unqualified(s.alias)) == wanted },
		func(s Skill) bool {
			return filepath.Base(s.Path) == skillFile && fold(filepath.Base(filepath.Dir(s.Path))) == wanted
		},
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
		if broken, ok := errors.AsType[*brokenError](problem); ok && fold(filepath.Base(filepath.Dir(broken.path))) == wanted {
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
		name, shared := " "+fold(unqualified(skill.Name))+" ", 0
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

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func unqualified(name string) string { return name[strings.LastIndexByte(name, ':')+1:] }

func joinNames(skills []Skill, separator string) string {
	names := make([]string, len(skills))
	for i, skill := range skills {
		names[i] = skill.Name
	}
	return strings.Join(names, separator)
}
