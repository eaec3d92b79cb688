package proxy

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

func encodingOf(header http.Header) string {
	return strings.ToLower(strings.Join(header.Values("Content-Encoding"), ","))
}

var knownEncodings = []string{"", "identity", "zstd", "gzip", "deflate"}

// offerOnlyKnownEncodings takes out of Accept-Encoding what [decode] cannot undo, such as Brotli.
// The usage of a reply in that encoding would be lost.
func offerOnlyKnownEncodings(header http.Header) {
	offers := strings.Split(strings.Join(header.Values("Accept-Encoding"), ","), ",")
	known := slices.DeleteFunc(slices.Clone(offers), func(offer string) bool {
		name, _, _ := strings.Cut(offer, ";")
		return !slices.Contains(knownEncodings, strings.ToLower(strings.TrimSpace(name)))
	})
	if len(known) < len(offers) {
		header.Set("Accept-Encoding", cmp.Or(strings.TrimSpace(strings.Join(known, ",")), "identity"))
	}
}

var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largestBody))
		return decoder
	})
)

// decode undoes a content encoding. With an error it returns as much as it could read.
func decode(encoding string, data []byte) ([]byte, error) {
	var reader io.Reader
	var err error
	switch encoding {
	case "", "identity":
		return data, nil
	case "zstd":
		return zstdDecoder().DecodeAll(data, nil)
	case "gzip":
		reader, err = gzip.NewReader(bytes.NewReader(data))
	case "deflate":
		reader, err = zlib.NewReader(bytes.NewReader(data))
	default:
		return nil, fmt.Errorf("its encoding %q is unknown", encoding)
	}
	if err != nil {
		return nil, err
	}
	var decoded bytes.Buffer
	err = readBounded(&decoded, reader, 4*len(data))
	if decoded.Len() > largestBody {
		err = errTooLarge
	}
	return decoded.Bytes(), err
}

// encode applies an encoding that [decode] knows.
func encode(encoding string, data []byte) []byte {
	var encoded bytes.Buffer
	var writer io.WriteCloser
	switch encoding {
	case "zstd":
		return zstdEncoder().EncodeAll(data, nil)
	case "gzip":
		writer = gzip.NewWriter(&encoded)
	case "deflate":
		writer = zlib.NewWriter(&encoded)
	default:
		return data
	}
	// Writes to memory do not fail.
	_, _ = writer.Write(data)
	_ = writer.Close()
	return encoded.Bytes()
}
