package skills

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An Invocation is what a skill is loaded with. Any field may be empty.
type Invocation struct {
	// Arguments are what a user would type after the skill's name.
	Arguments string
	// Session is the host's id for the session, and Folder its working folder.
	Session, Folder string
}

// fillIn does to a skill's instructions what its host would. It runs no command that they hold.
func (s Skill) fillIn(body string, front fields, with Invocation) string {
	used := false
	if s.hasPlaceholders {
		body, used = s.replacePlaceholders(body, front, with)
		if front.word("context") == "fork" || front.source("hooks") != "" || regexp.MustCompile("(?m)(^|\\s)!`[^`\\n]+`|^```!").MatchString(body) {
			body += "\n\n[jevctx: this skill has commands, hooks or a subagent, which only Claude Code's own Skill tool runs]"
		}
	}
	if !used && with.Arguments != "" {
		body += "\n\nARGUMENTS: " + with.Arguments
	}
	return body
}

// replacePlaceholders makes one pass, so that a placeholder within an argument stays text.
func (s Skill) replacePlaceholders(body string, front fields, with Invocation) (filled string, usedArguments bool) {
	variables := map[string]string{"CLAUDE_SKILL_DIR": filepath.Dir(s.Path), "CLAUDE_SESSION_ID": with.Session, "CLAUDE_PROJECT_DIR": with.Folder}
	maps.Copy(variables, s.source.Variables)
	var words []string
	for _, word := range regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`).FindAllStringSubmatch(with.Arguments, -1) {
		words = append(words, strings.Join(word[1:], ""))
	}
	names := strings.Fields(strings.ReplaceAll(front.word("arguments"), ",", " "))

	filled = regexp.MustCompile(`\$\{\w+\}|\\?\$(ARGUMENTS\[\d+\]|\w+)`).ReplaceAllStringFunc(body, func(placeholder string) string {
		unescaped, escaped := strings.CutPrefix(placeholder, `\`)
		name := unescaped[1:]
		if name[0] == '{' {
			return cmp.Or(variables[strings.Trim(name, "{}")], placeholder)
		}
		position, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]"))
		named, value := slices.Index(names, name), ""
		switch {
		case err != nil && named < 0 && name != "ARGUMENTS":
			return placeholder
		case escaped, err == nil && position >= len(words):
			return unescaped
		case err == nil:
			value = words[position]
		case name == "ARGUMENTS":
			value = with.Arguments
		case named < len(words):
			value = words[named]
		}
		usedArguments = true
		return value
	})
	return filled, usedArguments
}
