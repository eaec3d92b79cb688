package transcript

import (
	"bytes"
	"errors"
	"fmt"
)

// The limits keep a small hostile file from taking much memory. Real sessions stay far below them.
const (
	maxRecord  = 64 << 20
	maxDepth   = 1000
	maxRecords = 400_000
	maxBlocks  = 500_000
	// maxValues bounds the nodes of one tree, and maxRecordValues those of a record's. Neither counts what lies deep.
	maxValues       = 4_000_000
	maxRecordValues = 1_000_000
)

var (
	errTooLarge       = overLimit("a record is larger than the limit of %d MiB", maxRecord>>20)
	errTooDeep        = overLimit("JSON is nested deeper than the limit of %d levels", maxDepth)
	errTooManyRecords = overLimit("there are more records than the limit of %d", maxRecords)
	errTooManyBlocks  = overLimit("the messages have more parts than the limit of %d", maxBlocks)
	errTooManyValues  = overLimit("the JSON has more values than the limit of %d", maxValues)
	errTooWide        = overLimit("a record has more values than the limit of %d", maxRecordValues)
)

// ErrOverLimit matches the error of every limit.
var ErrOverLimit = errors.New("past a limit")

type limitError string

func (e limitError) Error() string      { return string(e) }
func (limitError) Is(target error) bool { return target == ErrOverLimit }
func (limitError) Hint() string         { return "import a copy of the file without the oversized part" }

func overLimit(format string, limit int) error { return limitError(fmt.Sprintf(format, limit)) }

// limit returns the tree's error if that is a limit, and not a fault in the JSON.
func (t *tree) limit() error {
	if errors.Is(t.err, errTooDeep) || errors.Is(t.err, errTooManyValues) {
		return t.err
	}
	return nil
}

func countByte(data []byte, c byte) int { return bytes.Count(data, []byte{c}) }

// checkRecord refuses a record that is past a limit. Counting bytes is far quicker than scanning, and clears nearly all.
func checkRecord(record []byte) error {
	if len(record) > maxRecord {
		return errTooLarge
	}
	if len(record) <= maxDepth {
		return nil
	}
	mayBeWide := len(record) > maxRecordValues
	if !mayBeWide && countByte(record, '{')+countByte(record, '[') <= maxDepth {
		return nil
	}
	t := scan(record, outlineDepth)
	defer t.release()
	if len(t.nodes) > maxRecordValues {
		return errTooWide
	}
	return t.limit()
}

// checkBlocks refuses a document with too many blocks. It parses only a document with enough commas to hold that many.
func checkBlocks(doc Document, data []byte) error {
	if len(data) <= maxBlocks || countByte(data, ',') <= maxBlocks {
		return nil
	}
	blocks := 0
	for _, piece := range doc.Pieces {
		blocks += len(Parse(doc.Format, piece.Record).Blocks)
		if blocks > maxBlocks {
			return errTooManyBlocks
		}
	}
	return nil
}

// CheckTotals refuses a transcript that has grown past a limit, which no one piece of it shows.
func CheckTotals(entries []Entry) error {
	if len(entries) > maxRecords {
		return errTooManyRecords
	}
	if countBlocks(entries) > maxBlocks {
		return errTooManyBlocks
	}
	return nil
}
