package skills

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/jevctx/jevctx/branch/hosts"
)

const (
	skillFile = "SKILL.md"
	// headBytes holds the front matter of nearly every skill, so that a search does not read their bodies.
	headBytes    = 4 << 10
	maxFileBytes = 1 << 20
	// maxNameBytes keeps prose out of a hint. The standard allows 64 characters.
	maxNameBytes = 256
)

var (
	errNoDescription = errors.New("no description")
	errTooLarge      = fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
)

func readWhole(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.Size() > maxFileBytes:
		return "", errTooLarge
	}
	data, err := base{}.readStart(path, make([]byte, info.Size()))
	return decode(data), err
}

// A scanner reads one skill after another.
type scanner struct {
	base   base
	buffer []byte
	source *hosts.SkillSource
}

// readHead returns enough of a file to hold its front matter.
func (s scanner) readHead(path string) (string, error) {
	data, err := s.base.readStart(path, s.buffer)
	if err != nil {
		return "", err
	}
	// In the usual file, a search has nothing to decode and need not copy the body.
	if end := bytes.Index(data, []byte("\n---\n")); end > 0 && bytes.HasPrefix(data, []byte("---\n")) && bytes.IndexByte(data[:end], '\r') < 0 {
		return string(data[:end+len("\n---\n")]), nil
	}
	if len(data) < len(s.buffer) {
		return decode(data), nil
	}
	return readWhole(path)
}

func decode(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// readSkill reads a skill's front matter. name stands where that gives none.
func (s scanner) readSkill(path, name string) (Skill, error) {
	text, err := s.readHead(path)
	if err != nil {
		return Skill{}, err
	}
	front, _, err := splitFrontMatter(text)
	if err != nil {
		return Skill{}, err
	}
	if strings.IndexByte(text, 0) >= 0 {
		return Skill{}, errors.New("not text; save it as UTF-8")
	}
	f := splitFields(front)
	skill := Skill{
		Name:        f.word("name"),
		Description: strings.TrimSpace(f.text("description") + " " + f.text("when-to-use")),
		Path:        path,
		source:      s.source,
		conditional: strings.Trim(f.text("paths"), "*/[]") != "",
		Closed:      f.isTrue("disable-model-invocation") || f.nested("metadata").isFalse("opencode/autoinvoke"),
	}
	switch name = oneLine(name); {
	case skill.Name == "" || len(skill.Name) > maxNameBytes || s.source.Layout == hosts.Commands:
		skill.Name = name
	case skill.Name != name:
		skill.alias = name
	}
	if skill.Description == "" && s.standsAlone(path) {
		skill.Description = firstParagraph(path)
	}
	if skill.Description == "" {
		return Skill{}, errNoDescription
	}
	return skill, nil
}

// standsAlone reports whether a file is a skill even without a description.
// A link to any other file is not, or a cloned project could have a private file quoted to the model and to Jev.
func (s scanner) standsAlone(path string) bool {
	if s.source.Layout == hosts.Commands {
		return realPath(path) == filepath.Join(realPath(filepath.Dir(s.source.Path)), strings.TrimPrefix(path, filepath.Dir(s.source.Path)))
	}
	return strings.EqualFold(filepath.Base(path), skillFile) && strings.EqualFold(filepath.Base(realPath(path)), skillFile)
}

// realPath is "" for a broken link.
func realPath(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return target
}

// firstParagraph stands in for a missing description, as it does in Claude Code.
func firstParagraph(path string) string {
	text, _ := readWhole(path)
	_, body, _ := splitFrontMatter(text)
	var paragraph []string
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			paragraph = append(paragraph, line)
		} else if len(paragraph) > 0 {
			break
		}
	}
	return oneLine(strings.Join(paragraph, " "))
}

// isClosed also reads the file in which Codex keeps a skill's policy. A search does that only for its winners.
func (s Skill) isClosed() bool {
	if s.Closed || s.conditional || !s.policyUnread {
		return s.Closed || s.conditional
	}
	text, err := readWhole(filepath.Join(filepath.Dir(s.Path), "agents", "openai.yaml"))
	return err == nil && splitFields(text).nested("policy").isFalse("allow-implicit-invocation")
}
