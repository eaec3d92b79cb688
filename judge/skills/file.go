package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	skillFile = "SKILL.md"
	// headBytes holds the front matter of nearly every skill, so that a search does not read their bodies.
	headBytes    = 4 << 10
	maxFileBytes = 1 << 20
)

var (
	errNoDescription = errors.New("no description")
	errTooLarge      = fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
)

// readText returns the start of a file, as much as fits in buffer, and whether that is all of it.
func readText(path string, buffer []byte) (text string, whole bool, err error) {
	// Without O_NONBLOCK, a named pipe in a skill's place would hang the hook.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	n, err := file.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", false, err
	}
	return decode(buffer[:n]), n < len(buffer), nil
}

func readWhole(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.Size() > maxFileBytes:
		return "", errTooLarge
	}
	text, _, err := readText(path, make([]byte, info.Size()+1))
	return text, err
}

func decode(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if bytes.IndexByte(data, '\r') < 0 {
		return string(data)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
}

// readSkill reads a skill's front matter. name stands where that gives none.
func readSkill(path, name string, buffer []byte) (Skill, error) {
	text, whole, err := readText(path, buffer)
	if err != nil {
		return Skill{}, err
	}
	front, body, err := splitFrontMatter(text)
	if !whole && (front == "" || body == "") {
		if text, err = readWhole(path); err == nil {
			front, body, err = splitFrontMatter(text)
		}
	}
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
		Closed:      f.isTrue("disable-model-invocation") || f.nested("metadata").isFalse("opencode/autoinvoke"),
	}
	if skill.Name == "" {
		skill.Name = oneLine(name)
	}
	if skill.Description == "" && standsAlone(path) {
		skill.Description = firstParagraph(body)
	}
	if skill.Description == "" {
		return Skill{}, errNoDescription
	}
	return skill, nil
}

// standsAlone reports whether a file is a skill even without a description.
// A link to any other file is not, or a cloned project could have a private file quoted to the model and to Jev.
func standsAlone(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && strings.EqualFold(filepath.Base(path), skillFile) && strings.EqualFold(filepath.Base(target), skillFile)
}

// firstParagraph stands in for a missing description, as it does in Claude Code.
func firstParagraph(body string) string {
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

// closedToCodex reads the file in which Codex keeps a skill's policy.
func closedToCodex(dir string, buffer []byte) bool {
	text, _, err := readText(filepath.Join(dir, "agents", "openai.yaml"), buffer)
	return err == nil && splitFields(text).nested("policy").isFalse("allow-implicit-invocation")
}
