package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/ask/schema"
	"github.com/jevctx/jevctx/objects"
)

// recallDescription is the one place where the model learns how to read a shortened result.
const recallDescription = "Get the text behind a [jevctx] marker, as it was then. " +
	"A result with markers is an excerpt, and each marker is a gap: never infer order, absence or success from it. " +
	"Recall the gaps before you edit, cite or follow it."

const recallSchema = `{"type":"object","required":["id"],"properties":{
"id":{"type":"string"},
"lines":{"type":"string","description":"Such as 40-80, as the text or its markers number them (L40 is the file's line, not this); default all"},
"offset":{"type":"integer","minimum":0,"description":"Only as a page's last line says"}}}`

const (
	// pageBytes is below the size at which any host cuts a tool's result.
	pageBytes = 20_000
	// shortestID is too long to guess, so a model reaches only the texts whose ids it was shown.
	shortestID = 8
)

func recall(_ context.Context, caller Caller, arguments []byte) (string, error) {
	var request struct {
		ID, Lines string
		Offset    int
	}
	if err := schema.Decode(recallSchema, arguments, &request); err != nil {
		return "", err
	}
	lines, err := branch.ParseLineRange(strings.ReplaceAll(request.Lines, " ", ""))
	if err != nil {
		return "", fmt.Errorf("lines: %w", err)
	}
	id, err := caller.findID(request.ID)
	if err != nil {
		return "", err
	}
	p := page{skip: request.Offset}
	switch err := caller.Repo.CopyLines(&p, id, lines); {
	case errors.Is(err, errPageFull):
		object, err := caller.Repo.OpenObject(id)
		if err != nil {
			return "", err
		}
		defer object.Close()
		return p.withNext(id, lines, branch.NumbersOf(object)), nil
	case err != nil:
		return "", err
	case len(p.text) > 0:
		return string(p.text), nil
	case request.Offset > 0:
		return "", errors.New("offset: past the end of these lines")
	}
	return "[jevctx: the text is empty]", nil
}

// findID also takes an id with the words that stand before it in a marker.
func (c Caller) findID(text string) (objects.ID, error) {
	prefix := strings.TrimSpace(text)
	prefix = prefix[strings.LastIndexAny(prefix, " =")+1:]
	if len(prefix) < shortestID || len(prefix) > 2*len(objects.ID{}) {
		return objects.ID{}, fmt.Errorf("id: %.80q is not an id; copy its %d digits from the marker", text, objects.ShortLength)
	}
	id, err := c.Repo.FindID(prefix)
	if err != nil {
		return id, fmt.Errorf("id: %w", err)
	}
	return id, nil
}

var errPageFull = errors.New("the page is full")

// A page takes one byte more than it shows, and then stops the copy.
type page struct {
	skip int
	// The text starts after this many bytes, which are some whole lines and then a column's bytes.
	passed, linesPassed, column int
	text                        []byte
}

func (p *page) Write(data []byte) (int, error) {
	skipped := data[:min(p.skip, len(data))]
	p.skip -= len(skipped)
	p.advance(skipped)
	rest := data[len(skipped):]
	room := pageBytes + 1 - len(p.text)
	p.text = append(p.text, rest[:min(len(rest), room)]...)
	if len(p.text) > pageBytes {
		return 0, errPageFull
	}
	return len(data), nil
}

func (p *page) advance(over []byte) {
	p.passed += len(over)
	p.linesPassed += bytes.Count(over, []byte("\n"))
	if i := bytes.LastIndexByte(over, '\n'); i >= 0 {
		p.column = 0
		over = over[i+1:]
	}
	p.column += len(over)
}

// withNext ends a full page at a line or, in a very long one, at a character, and says how to go on.
func (p *page) withNext(id objects.ID, lines branch.LineRange, numbers []int) string {
	end := bytes.LastIndexByte(p.text[:pageBytes], '\n') + 1
	if end == 0 {
		for end = pageBytes; end > pageBytes-utf8.UTFMax && !utf8.RuneStart(p.text[end]); {
			end--
		}
	}
	p.advance(p.text[:end])
	first, offset := lines.First+p.linesPassed, p.column
	if numbers != nil {
		numbers = slices.DeleteFunc(numbers, func(n int) bool { return n < lines.First || n > lines.Last })
		isUnique := len(numbers) > 0 && slices.IsSorted(numbers) && slices.Index(numbers, numbers[p.linesPassed]) == p.linesPassed
		if isUnique {
			first = numbers[p.linesPassed]
		} else {
			// No number says where the page ended, so the next one counts bytes from the start.
			first = lines.First
			offset = p.passed
		}
	}
	next := fmt.Sprintf("recall id=%s lines=%d-", id.Short(), first)
	if lines.Last != branch.AllLines.Last {
		next += strconv.Itoa(lines.Last)
	}
	if offset > 0 {
		next += " offset=" + strconv.Itoa(offset)
	}
	if p.column > 0 {
		return fmt.Sprintf("%s\n[jevctx: the line goes on; %s]", p.text[:end], next)
	}
	return fmt.Sprintf("%s[jevctx: more follows; %s]", p.text[:end], next)
}
