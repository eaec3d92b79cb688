package branch

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// OpenObject returns the bytes of a result's text, a stored output or any other object. Any sound copy will do.
func (r *Repo) OpenObject(id objects.ID) (io.ReadCloser, error) {
	containers, err := r.Snapshot().Containers(id)
	if err != nil {
		return nil, err
	}
	var damage error
	for _, container := range containers {
		var text string
		text, damage = r.heldText(container, id)
		if damage == nil {
			return resultText{strings.NewReader(text), text}, nil
		}
	}
	object, err := r.Snapshot().OpenText(id)
	if err != nil {
		return nil, cmp.Or(damage, err)
	}
	return object, nil
}

// A resultText is a text that the model was sent as a result, as opposed to a stored output.
type resultText struct {
	io.Reader
	text string
}

func (resultText) Close() error { return nil }

// NumbersOf returns the [LineNumbers] of what [Repo.OpenObject] opened.
// A stored output's lines are always counted from 1.
func NumbersOf(object io.Reader) []int {
	result, _ := object.(resultText)
	return LineNumbers(result.text)
}

// heldText returns the text with the given id from a message of any format.
func (r *Repo) heldText(container, id objects.ID) (string, error) {
	message, err := r.Snapshot().Get(container)
	if err != nil {
		return "", err
	}
	isWanted := func(text string) bool { return objects.SumText(text) == id }
	if text, ok := transcript.FindText(message.Data, isWanted); ok {
		return text, nil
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
	if cmp.Or(firstErr, lastErr) != nil || lines.First < 1 || lines.Last < lines.First {
		return lines, hint.With(fmt.Errorf("%q is not a range of lines", text), "write it as 40-80, 40- or 40")
	}
	return lines, nil
}

// CopyLines writes some lines of a text or other object, byte for byte. Those of a result go by its [LineNumbers].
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
	// A range that ends before the first number can only be a count of lines.
	if numbers := NumbersOf(text); numbers != nil && lines.Last >= slices.Min(numbers) {
		return copyNumbered(w, id, text.(resultText).text, numbers, lines)
	}
	return copyCounted(w, id, text, lines)
}

// copyCounted copies lines by their places, without holding a whole line in memory.
func copyCounted(w io.Writer, id objects.ID, text io.Reader, lines LineRange) error {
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
			return hint.With(fmt.Errorf("%s ends at line %d", id.Short(), reached), "ask for earlier lines")
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return nil
}

func copyNumbered(w io.Writer, id objects.ID, text string, numbers []int, lines LineRange) error {
	var chosen strings.Builder
	for i, line := range slices.Collect(strings.Lines(text)) {
		if numbers[i] >= lines.First && numbers[i] <= lines.Last {
			chosen.WriteString(line)
		}
	}
	if chosen.Len() == 0 {
		return hint.With(fmt.Errorf("%s has none of these lines", id.Short()),
			fmt.Sprintf("its lines are numbered from %d to %d", slices.Min(numbers), slices.Max(numbers)))
	}
	_, err := io.WriteString(w, chosen.String())
	return err
}
