package proxy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
)

// largestBody bounds what is held of a request or response, before and after decoding. A larger one passes as it is.
const largestBody = 128 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB", largestBody>>20)

// buffers spares the collector a body's worth of garbage for each request.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A requestBody is a request's body as the client sent it, in a buffer that a later request will use again.
type requestBody struct {
	encoding string
	// tooLarge says that the buffer has only the body's start.
	tooLarge bool

	mu sync.Mutex
	// buffer is nil once the body is released.
	buffer *bytes.Buffer
}

// readBody takes a request's body into memory, and leaves the request ready to be sent on as it came.
func readBody(r *http.Request) (*requestBody, error) {
	b := &requestBody{encoding: encodingOf(r.Header), buffer: buffers.Get().(*bytes.Buffer)}
	if r.ContentLength <= largestBody {
		if err := readBounded(b.buffer, r.Body, int(r.ContentLength)); err != nil {
			return nil, err
		}
	}
	b.tooLarge = r.ContentLength > largestBody || b.buffer.Len() > largestBody
	if b.tooLarge {
		r.Body = io.NopCloser(io.MultiReader(b.buffer, r.Body))
	} else {
		b.install(r, nil, b.buffer.Bytes())
	}
	return b, nil
}

// readBounded reads up to one byte more than [largestBody].
func readBounded(buffer *bytes.Buffer, r io.Reader, likelySize int) error {
	size := likelySize + bytes.MinRead
	if buffer.Cap() < size {
		// The next request of a conversation is a little longer.
		*buffer = *bytes.NewBuffer(make([]byte, 0, size+size/8))
	}
	_, err := buffer.ReadFrom(io.LimitReader(r, largestBody+1))
	return err
}

// decoded returns the body without its content encoding.
func (b *requestBody) decoded() ([]byte, error) {
	if b.tooLarge {
		return nil, errTooLarge
	}
	return decode(b.encoding, b.buffer.Bytes())
}

// replace gives the request an edited body, in the encoding that the client chose.
// The body comes in two parts, so that the unedited rest need not be copied.
func (b *requestBody) replace(r *http.Request, start, rest []byte) {
	if b.encoding == "" {
		b.install(r, start, rest)
		return
	}
	b.install(r, nil, encode(b.encoding, slices.Concat(start, rest)))
}

func (b *requestBody) install(r *http.Request, start, rest []byte) {
	open := func() io.ReadCloser {
		return io.NopCloser(bodyReader{b, io.MultiReader(bytes.NewReader(start), bytes.NewReader(rest))})
	}
	r.Body = open()
	r.GetBody = func() (io.ReadCloser, error) { return open(), nil }
	r.ContentLength = int64(len(start) + len(rest))
	r.TransferEncoding = nil
}

// release gives the buffer to a later request.
func (b *requestBody) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buffer.Reset()
	buffers.Put(b.buffer)
	b.buffer = nil
}

// A bodyReader stops once its body is released. If the upstream answers early, Go may still be sending the body,
// and must not go on into another request's.
type bodyReader struct {
	body   *requestBody
	reader io.Reader
}

func (r bodyReader) Read(data []byte) (int, error) {
	r.body.mu.Lock()
	defer r.body.mu.Unlock()
	if r.body.buffer == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	return r.reader.Read(data)
}
