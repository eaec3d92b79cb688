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
	"time"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/objects/bom"
)

const (
	skillFile = "SKILL.md"
	// headBytes holds the front matter of nearly every skill, so that a search does not read their bodies.
	headBytes    = 4 << 10
	maxFileBytes = 1 << 20
	// maxNameBytes keeps prose out of a hint. The standard allows 64 characters.
	maxNameBytes = 256
	// pipeWait is how long a file that is no regular one may keep its reader waiting.
	pipeWait = 100 * time.Millisecond
)

var (
	errNoDescription = errors.New("no description")
	errNotText       = errors.New("not text; save it as UTF-8")
	errTooLarge      = fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
)

// readStart returns as much of a file as fits in buffer.
func readStart(path string, buffer []byte) ([]byte, error) {
	// Without O_NONBLOCK, a named pipe in a skill's place would hang the hook.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := file.SetReadDeadline(time.Now().Add(pipeWait)); err != nil && !errors.Is(err, os.ErrNoDeadline) {
		return nil, err
	}
	n, err := file.Read(buffer)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

func readWhole(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.Size() > maxFileBytes:
		return "", errTooLarge
	}
	data, err := readStart(path, make([]byte, info.Size()))
	return decode(data), err
}

// decode returns a file's text in UTF-8, with Unix line endings.
func decode(data []byte) string {
	text := strings.ReplaceAll(bom.Decode(string(data)), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}

// A fileReader reads the skills of one source, one after another.
type fileReader struct {
	source *hosts.SkillSource
	buffer []byte
}

func newFileReader(source *hosts.SkillSource) fileReader {
	return fileReader{source: source, buffer: make([]byte, headBytes)}
}

// readHead returns enough of a file to hold its front matter.
func (r fileReader) readHead(path string) (string, error) {
	data, err := readStart(path, r.buffer)
	if err != nil {
		return "", err
	}
	// In the usual file, a search has nothing to decode and need not copy the body.
	const closing = "\n---\n"
	front, _, closed := bytes.Cut(data, []byte(closing))
	if closed && bytes.HasPrefix(data, []byte("---\n")) && !bytes.ContainsRune(front, '\r') {
		return string(data[:len(front)+len(closing)]), nil
	}
	if len(data) < len(r.buffer) {
		return decode(data), nil
	}
	return readWhole(path)
}

// readSkill reads a skill's front matter. pathName is the name that its path gives it.
func (r fileReader) readSkill(path, pathName string) (Skill, error) {
	text, err := r.readHead(path)
	if err != nil {
		return Skill{}, err
	}
	front, _, err := splitFrontMatter(text)
	if err != nil {
		return Skill{}, err
	}
	if strings.IndexByte(text, 0) >= 0 {
		return Skill{}, errNotText
	}
	f := splitFields(front)
	skill := Skill{
		Name:        f.word("name"),
		Description: strings.TrimSpace(f.text("description") + " " + f.text("when-to-use")),
		Path:        path,
		Closed:      f.isTrue("disable-model-invocation") || f.nested("metadata").isFalse("opencode/autoinvoke"),
		source:      r.source,
		conditional: strings.Trim(f.text("paths"), "*/[]") != "",
	}
	pathName = oneLine(pathName)
	switch {
	case skill.Name == "", len(skill.Name) > maxNameBytes, r.source.Layout == hosts.Commands:
		skill.Name = pathName
	case skill.Name != pathName:
		skill.alias = pathName
	}
	if skill.Description == "" && r.isSurelySkill(path) {
		skill.Description = firstParagraph(path)
	}
	if skill.Description == "" {
		return Skill{}, errNoDescription
	}
	return skill, nil
}

// isSurelySkill reports whether a file is a skill even without a description.
// A link to any other file is not, or a cloned project could have a private file quoted to the model and to Jev.
func (r fileReader) isSurelySkill(path string) bool {
	if r.source.Layout == hosts.Commands {
		parent := filepath.Dir(r.source.Path)
		withoutLinks := filepath.Join(realPath(parent), strings.TrimPrefix(path, parent))
		return realPath(path) == withoutLinks
	}
	return isSkillFile(path) && isSkillFile(realPath(path))
}

func isSkillFile(path string) bool { return strings.EqualFold(filepath.Base(path), skillFile) }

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
	if s.Closed || s.conditional {
		return true
	}
	if !s.policyUnread {
		return false
	}
	text, err := readWhole(filepath.Join(filepath.Dir(s.Path), "agents", "openai.yaml"))
	return err == nil && splitFields(text).nested("policy").isFalse("allow-implicit-invocation")
}
