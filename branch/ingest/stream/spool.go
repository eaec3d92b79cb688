package stream

import (
	"fmt"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/zstd"
)

// readLong keeps the rest of a stream on disk, compressed, until it is known to end within the limits.
func readLong(start []byte, rest io.Reader) ([]byte, error) {
	spool, err := os.CreateTemp("", "jevctx-input")
	if err != nil {
		return nil, fmt.Errorf("make a file to hold a long input: %w", err)
	}
	// Windows removes a file only once it is closed.
	_ = os.Remove(spool.Name())
	defer os.Remove(spool.Name())
	defer spool.Close()
	encoder, err := zstd.NewWriter(spool, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return nil, err
	}
	n, err := io.Copy(encoder, rest)
	closeErr := encoder.Close()
	if err != nil {
		return nil, err
	}
	if closeErr != nil {
		return nil, fmt.Errorf("hold a long input on disk: %w", closeErr)
	}
	decoder, err := zstd.NewReader(io.NewSectionReader(spool, 0, math.MaxInt64))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	data := make([]byte, int64(len(start))+n)
	copy(data, start)
	if _, err := io.ReadFull(decoder, data[len(start):]); err != nil {
		return nil, fmt.Errorf("read a long input back from disk: %w", err)
	}
	return data, nil
}
