package proxy

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// largestBody bounds what is held of one request or response, before and after decoding. A larger one passes as it is.
const largestBody = 128 << 20

// An endpoint is a call that carries a history. A side call sends it without moving the conversation on.
type endpoint struct {
	suffix string
	side   bool
}

var endpoints = []endpoint{
	{"/messages", false},
	{"/responses", false},
	{"/chat/completions", false},
	{"/messages/count_tokens", true},
	{"/responses/input_tokens", true},
	{"/responses/compact", true},
}

// prune gives a request the body that is to be sent. It returns what must be told of the response, or nil.
func (s *Server) prune(r *http.Request) (answered func(reply), err error) {
	for _, endpoint := range endpoints {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, endpoint.suffix) && r.ContentLength <= largestBody {
			return s.pruneBody(r, endpoint.side)
		}
	}
	return nil, nil
}

func (s *Server) pruneBody(r *http.Request, side bool) (answered func(reply), err error) {
	held := &loan{buffer: buffers.Get().(*bytes.Buffer)}
	sent, whole, err := readBounded(held.buffer, r.Body, int(r.ContentLength))
	if err != nil || !whole {
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(sent), r.Body))
		return nil, err
	}
	var start []byte
	encoding := encodingOf(r.Header)
	// What cannot be decoded is for the upstream to judge.
	if body, unreadable := decode(encoding, sent); unreadable == nil {
		var rest []byte
		start, rest, answered = s.pruner.prune(r.Context(), r.Header, body, held.end, side)
		if encoding == "" {
			sent = rest
		} else if len(start) > 0 || len(rest) < len(body) {
			start, sent = nil, encode(encoding, slices.Concat(start, rest))
		}
	}
	r.GetBody = func() (io.ReadCloser, error) {
		return io.NopCloser(loanReader{held, io.MultiReader(bytes.NewReader(start), bytes.NewReader(sent))}), nil
	}
	r.Body, err = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(start)+len(sent)), nil
	return answered, err
}

// buffers spares the collector a body's worth of garbage for each request.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A loan is one request's use of a buffer.
type loan struct {
	mutex  sync.Mutex
	buffer *bytes.Buffer
}

func (l *loan) end() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.buffer.Reset()
	buffers.Put(l.buffer)
	l.buffer = nil
}

// A loanReader stops when its loan ends. If the upstream answers early, Go may still be sending the body,
// and must not go on into another request's.
type loanReader struct {
	loan   *loan
	reader io.Reader
}

func (r loanReader) Read(data []byte) (int, error) {
	r.loan.mutex.Lock()
	defer r.loan.mutex.Unlock()
	if r.loan.buffer == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	return r.reader.Read(data)
}

// readBounded reads up to the limit, and reports whether that was all.
func readBounded(buffer *bytes.Buffer, r io.Reader, likelySize int) (data []byte, whole bool, err error) {
	// The next request of a conversation is a little longer.
	if likelySize += bytes.MinRead; buffer.Cap() < likelySize {
		*buffer = *bytes.NewBuffer(make([]byte, 0, likelySize+likelySize/8))
	}
	size, err := buffer.ReadFrom(io.LimitReader(r, largestBody+1))
	return buffer.Bytes(), size <= largestBody, err
}

func encodingOf(header http.Header) string {
	return strings.ToLower(strings.Join(header.Values("Content-Encoding"), ","))
}

var (
	errUndecodable = errors.New("the body is in an unknown encoding, or too large")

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
		err = errUndecodable
	}
	if err != nil {
		return nil, err
	}
	decoded, whole, err := readBounded(new(bytes.Buffer), reader, 4*len(data))
	if !whole {
		err = errUndecodable
	}
	return decoded, err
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
