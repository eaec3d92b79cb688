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

// These are compiled on use, since every hook call would pay for it at start-up.
const (
	commandPattern     = "(?m)(^|\\s)!`[^`\\n]+`|^```!"
	argumentPattern    = `"([^"]*)"|'([^']*)'|(\S+)`
	placeholderPattern = `\$\{\w+\}|\\?\$(ARGUMENTS\[\d+\]|\w+)`
)

// fillIn does to a skill's instructions what its host would. It runs no command that they hold.
func (s Skill) fillIn(body string, front fields, with Invocation) string {
	usedArguments := false
	if s.hasPlaceholders {
		body, usedArguments = s.replacePlaceholders(body, front, with)
		hasCommands := regexp.MustCompile(commandPattern).MatchString(body)
		if hasCommands || front.source("hooks") != "" || front.word("context") == "fork" {
			body += "\n\n[jevctx: this skill has commands, hooks or a subagent, " +
				"which only Claude Code's own Skill tool runs]"
		}
	}
	if !usedArguments && with.Arguments != "" {
		body += "\n\nARGUMENTS: " + with.Arguments
	}
	return body
}

// replacePlaceholders makes one pass, so that a placeholder within an argument stays text.
func (s Skill) replacePlaceholders(body string, front fields, with Invocation) (filled string, usedArguments bool) {
	variables := map[string]string{
		"CLAUDE_SKILL_DIR":   filepath.Dir(s.Path),
		"CLAUDE_SESSION_ID":  with.Session,
		"CLAUDE_PROJECT_DIR": with.Folder,
	}
	maps.Copy(variables, s.source.Variables)
	arguments := splitArguments(with.Arguments)
	declared := strings.Fields(strings.ReplaceAll(front.word("arguments"), ",", " "))

	filled = regexp.MustCompile(placeholderPattern).ReplaceAllStringFunc(body, func(placeholder string) string {
		unescaped, escaped := strings.CutPrefix(placeholder, `\`)
		name := strings.TrimPrefix(unescaped, "$")
		if name[0] == '{' {
			return cmp.Or(variables[strings.Trim(name, "{}")], placeholder)
		}
		position, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]"))
		isNumbered := err == nil
		if !isNumbered {
			position = slices.Index(declared, name)
		}
		switch {
		case position < 0 && name != "ARGUMENTS":
			return placeholder
		case escaped, isNumbered && position >= len(arguments):
			return unescaped
		}
		usedArguments = true
		switch {
		case name == "ARGUMENTS":
			return with.Arguments
		case position < len(arguments):
			return arguments[position]
		}
		return ""
	})
	return filled, usedArguments
}

// splitArguments splits text at the spaces outside quotes.
func splitArguments(text string) []string {
	var arguments []string
	for _, groups := range regexp.MustCompile(argumentPattern).FindAllStringSubmatch(text, -1) {
		arguments = append(arguments, strings.Join(groups[1:], ""))
	}
	return arguments
}
