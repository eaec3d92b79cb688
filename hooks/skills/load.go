package skills

import (
	"cmp"
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"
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
	if reason := s.whyNotLoadable(); reason != "" {
		return Loaded{}, fmt.Errorf("skill %q %s", s.Name, reason)
	}
	text := s.content
	if text == "" {
		var err error
		if text, err = readWhole(s.Path); err != nil {
			return Loaded{}, fmt.Errorf("load skill %q: %w", s.Name, err)
		}
	}
	front, body, err := splitFrontMatter(text)
	if err != nil {
		body = text
	}
	body = cmp.Or(strings.TrimSpace(body), s.Description)
	return Loaded{s, s.fillIn(body, splitFields(front), with)}, nil
}

func (s Skill) whyNotLoadable() string {
	switch {
	case s.conditional && !s.Closed:
		return "applies only once the files in its paths field are in use"
	case s.isClosed():
		return "is closed to models; only the user can invoke it"
	case s.needsApproval:
		return "needs the user's approval; load it with the host's own skill tool, or ask the user to invoke it"
	case s.content == "" && s.Path == "":
		return "has no file; load it with the host's own skill tool"
	}
	return ""
}
