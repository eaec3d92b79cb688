// Package stream opens a file or stdin, decompresses it, and refuses what is too large or would wait for ever.
package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/jevctx/jevctx/objects/hint"
)

// MaxSize is the limit on a transcript or log, once decompressed.
const MaxSize = 4 << 30

const (
	// A bomb is refused by how far it expands, long before it reaches MaxSize.
	// Real transcripts and logs expand 5 to 50 times.
	maxExpansion   = 200
	expansionGrace = 128 << 20
	// maxWindow is the most that the zstd command itself accepts unasked.
	maxWindow = 128 << 20
	// heldSize is how much of a stream is read into memory before its length is known.
	heldSize = 64 << 20
)

// errTooLarge reports input past [MaxSize], or a decompression bomb.
var errTooLarge = errors.New("input is too large")

var errPastLimit = hint.With(fmt.Errorf("%w: the limit is 4 GiB, once decompressed", errTooLarge),
	"split it into smaller files")

var errBomb = hint.With(
	fmt.Errorf("%w: past 128 MiB it may expand at most %d times, and the limit is 4 GiB", errTooLarge, maxExpansion),
	"if it is no decompression bomb, decompress it first")

// Open opens a file, or stdin for "-", and decompresses it if it starts as gzip or zstd does.
func Open(path string, stdin io.Reader) (io.ReadCloser, error) {
	in, err := open(path, stdin)
	if err != nil {
		return nil, err
	}
	return in, nil
}

// Read returns all that [Open] would read.
func Read(path string, stdin io.Reader) ([]byte, error) {
	in, err := open(path, stdin)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return in.readAll()
}

// ReadUnless is [Read], unless the input starts with prefix. It then returns that input unread, for the caller to close.
func ReadUnless(prefix, path string, stdin io.Reader) (data []byte, unread io.ReadCloser, err error) {
	in, err := open(path, stdin)
	if err != nil {
		return nil, nil, err
	}
	text := bufio.NewReader(in.text.Reader)
	in.text.Reader = text
	start, _ := text.Peek(len(prefix)) // Reading on meets any error again.
	if string(start) == prefix {
		return nil, in, nil
	}
	defer in.Close()
	data, err = in.readAll()
	return data, nil, err
}

func (in *input) readAll() ([]byte, error) {
	limit := int64(heldSize)
	if !in.compressed {
		limit += in.sizeHint // A file's length is known to be within the limits.
	}
	var held bytes.Buffer
	held.Grow(int(min(in.sizeHint, limit)) + bytes.MinRead)
	n, err := held.ReadFrom(io.LimitReader(in, limit))
	if err != nil || n < limit {
		return held.Bytes(), err
	}
	return readLong(held.Bytes(), in)
}

// An input counts the bytes on both sides of its decompressor.
type input struct {
	name       string
	source     countingReader
	text       countingReader
	sizeHint   int64
	compressed bool
	closers    []io.Closer
}

func open(path string, stdin io.Reader) (*input, error) {
	in := &input{name: "stdin", source: countingReader{Reader: stdin}}
	if path != "-" {
		file, err := openFile(path)
		if err != nil {
			return nil, err
		}
		in.name = path
		in.source.Reader = file
		in.closers = []io.Closer{file}
	}
	if file, ok := in.source.Reader.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.sizeHint = info.Size()
		}
	}
	err := errPastLimit
	if in.sizeHint <= MaxSize {
		err = in.decompress()
	}
	if err != nil {
		_ = in.Close()
		return nil, fmt.Errorf("read %s: %w", in.name, err)
	}
	return in, nil
}

func (in *input) decompress() error {
	buffered := bufio.NewReader(&in.source)
	in.text.Reader = buffered
	magic, err := buffered.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		in.text.Reader, err = gzip.NewReader(buffered)
		in.compressed = true
		in.sizeHint *= 4
		return err
	// The second is the skippable frame that pzstd starts with.
	case string(magic) == "\x28\xb5\x2f\xfd", string(magic) == "\x50\x2a\x4d\x18":
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
		if err != nil {
			return err
		}
		in.text.Reader = decoder
		in.closers = append(in.closers, decoder.IOReadCloser())
		in.compressed = true
		in.sizeHint *= 4
	}
	return nil
}

func (in *input) Read(data []byte) (int, error) {
	n, err := in.text.Read(data)
	switch size := in.text.count.Load(); {
	case size > MaxSize:
		err = errPastLimit
	case size > expansionGrace && size > maxExpansion*in.source.count.Load():
		err = errBomb
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the compressed data is cut short: %w", err)
		err = hint.With(err, "try again once the file is written in full")
	}
	if err != nil && err != io.EOF { //nolint:errorlint // Readers return io.EOF itself.
		err = fmt.Errorf("read %s: %w", in.name, err)
	}
	return n, err
}

func (in *input) Close() error {
	var err error
	for _, closer := range in.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// A countingReader's count is atomic because zstd reads ahead in a goroutine.
type countingReader struct {
	io.Reader
	count atomic.Int64
}

func (r *countingReader) Read(data []byte) (int, error) {
	n, err := r.Reader.Read(data)
	r.count.Add(int64(n))
	return n, err
}
