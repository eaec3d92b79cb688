package skills

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"strings"

	"github.com/tidwall/gjson"
)

// FromList reads a host's own list of skills, in any form that the hosts use:
//
//   - a JSON array of objects, as the plugins of Pi and OpenCode are given, or as "skills list --json" prints;
//   - the <skill> elements of a system prompt;
//   - lines of "- name: description", each perhaps ending in "(file: PATH)".
func FromList(data []byte) (*Catalog, error) {
	text := strings.TrimSpace(decode(data))
	var listed []Skill
	switch {
	case strings.HasPrefix(text, "["):
		if !gjson.Valid(text) {
			return nil, errors.New("the list of skills is not valid JSON")
		}
		listed = fromJSON(text)
	case strings.Contains(text, "<skill>"):
		listed = fromElements(text)
	default:
		listed = fromLines(text)
		if len(listed) == 0 && text != "" {
			return nil, errors.New(`the list of skills is not a JSON array, <skill> elements or "- name: description" lines`)
		}
	}
	var found []Skill
	var problems []error
	for i, skill := range listed {
		skill.Name = oneLine(skill.Name)
		skill.Description = oneLine(skill.Description)
		if skill.Name == "" {
			problems = append(problems, fmt.Errorf("skill %d of the list: no name", i+1))
			continue
		}
		found = append(found, skill)
	}
	return newCatalog(found, problems), nil
}

func fromJSON(text string) []Skill {
	var listed []Skill
	for _, item := range gjson.Parse(text).Array() {
		f := item.Map()
		listed = append(listed, Skill{
			// OpenCode's skill tool takes the id; its name is only for display.
			Name:        cmp.Or(f["id"].Str, f["name"].Str),
			Description: f["description"].Str,
			Path:        cmp.Or(f["filePath"].Str, f["path"].Str, f["location"].Str),
			Closed:      f["disableModelInvocation"].Bool() || f["closed"].Bool() || f["autoinvoke"].Type == gjson.False,
			content:     f["content"].Str,
		})
	}
	return listed
}

// fromElements does not use an XML parser, since the list sits in prose and not every host escapes it.
func fromElements(text string) []Skill {
	var listed []Skill
	for _, item := range strings.Split(text, "<skill>")[1:] {
		item, _, _ = strings.Cut(item, "</skill>")
		element := func(name string) string {
			_, value, _ := strings.Cut(item, "<"+name+">")
			value, _, _ = strings.Cut(value, "</"+name+">")
			return html.UnescapeString(strings.TrimSpace(value))
		}
		listed = append(listed, Skill{
			Name:        cmp.Or(element("id"), element("name")),
			Description: element("description"),
			Path:        element("location"),
		})
	}
	return listed
}

func fromLines(text string) []Skill {
	var listed []Skill
	for _, item := range strings.Split("\n"+text, "\n- ")[1:] {
		item, _, _ = strings.Cut(item, "\n\n")
		name, description, _ := strings.Cut(strings.TrimSpace(item), ": ")
		name, alias, _ := strings.Cut(name, " (")
		if strings.ContainsAny(name+alias, " \n") {
			continue // A bullet of the prose around the list.
		}
		description, path, _ := strings.Cut(description, " (file: ")
		path, _, _ = strings.Cut(path, "\n")
		listed = append(listed, Skill{
			Name:        name,
			Description: description,
			Path:        strings.TrimSuffix(path, ")"),
			alias:       strings.TrimSuffix(alias, ")"),
		})
	}
	return listed
}
