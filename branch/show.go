package branch

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// OpenObject returns the bytes of a result's text, a stored output or any other object. Any sound copy will do.
func (r *Repo) OpenObject(id objects.ID) (io.ReadCloser, error) {
	holders, err := r.Store.Holders(id)
	if err != nil {
		return nil, err
	}
	var damage error
	for _, holder := range holders {
		var text string
		if text, damage = r.heldText(holder, id); damage == nil {
			return io.NopCloser(strings.NewReader(text)), nil
		}
	}
	object, err := r.Store.OpenText(id)
	if err != nil {
		return nil, cmp.Or(damage, err)
	}
	return object, nil
}

// heldText returns the text with the given id from a message of any format.
func (r *Repo) heldText(holder, id objects.ID) (string, error) {
	message, err := r.Store.Get(holder)
	if err != nil {
		return "", err
	}
	for _, format := range []transcript.Format{transcript.Claude, transcript.Pi, transcript.Codex, transcript.OpenCode, transcript.Chat} {
		for _, block := range transcript.Parse(format, message.Data).Blocks {
			if text := block.Text(message.Data); objects.Sum(objects.Text, []byte(text)) == id {
				return text, nil
			}
		}
	}
	return "", fmt.Errorf("text %s is not in the message that should hold it: %w", id.Short(), objects.ErrCorrupt)
}

// ReadText returns the whole of a text.
func (r *Repo) ReadText(id objects.ID) (string, error) {
	var whole strings.Builder
	err := r.CopyLines(&whole, id, AllLines)
	return whole.String(), err
}

// AllLines is the range that covers any text.
var AllLines = LineRange{1, math.MaxInt}

// ParseLineRange reads "40-80", "40-", "-80" or "40". The empty string is every line.
func ParseLineRange(text string) (LineRange, error) {
	first, last, ranged := strings.Cut(text, "-")
	if !ranged {
		last = first
	}
	lines := AllLines
	var firstErr, lastErr error
	if first != "" {
		lines.First, firstErr = strconv.Atoi(first)
	}
	if last != "" {
		lines.Last, lastErr = strconv.Atoi(last)
	}
	if firstErr != nil || lastErr != nil || lines.First < 1 || lines.Last < lines.First {
		return lines, objects.WithHint(fmt.Errorf("%q is not a range of lines", text), "write it as 40-80; lines are counted from 1")
	}
	return lines, nil
}

// CopyLines writes some lines of a text or other object, byte for byte.
func (r *Repo) CopyLines(w io.Writer, id objects.ID, lines LineRange) error {
	text, err := r.OpenObject(id)
	if err != nil {
		return err
	}
	defer text.Close()
	if lines == AllLines {
		_, err = io.Copy(w, text)
		return err
	}
	reader := bufio.NewReaderSize(text, 1<<16)
	for line, reached := 1, 0; line <= lines.Last; {
		part, err := reader.ReadSlice('\n')
		if len(part) > 0 {
			reached = line
		}
		if line >= lines.First {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		switch {
		case err == nil:
			line++
		case errors.Is(err, io.EOF) && reached < lines.First:
			return objects.WithHint(fmt.Errorf("%s ends at line %d", id.Short(), reached), "ask for earlier lines")
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return nil
}
