package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jevctx/jevctx/objects/task"
)

const (
	maxMessageBytes = 64 << 20
	// lastAnswersWait is how long calls may still run once the client has stopped writing.
	lastAnswersWait = 5 * time.Second
)

// A stream carries one message a line. The SDK's own ends the server at the first
// malformed line, and drops the answers that are still due when the input ends.
type stream struct {
	in       io.Reader
	messages chan jsonrpc.Message
	reading  task.Group
	// readErr is set before messages is closed.
	readErr error
	closed  context.Context
	close   context.CancelFunc

	mu  sync.Mutex
	out io.Writer
	// due holds a channel for each call, which is closed once the call is answered.
	due map[jsonrpc.ID]chan struct{}
}

func (s *stream) Connect(ctx context.Context) (sdk.Connection, error) {
	s.closed, s.close = context.WithCancel(ctx)
	s.messages = make(chan jsonrpc.Message)
	s.due = map[jsonrpc.ID]chan struct{}{}
	s.reading.Go(func() {
		defer close(s.messages)
		s.readErr = s.readAll()
		s.awaitAnswers()
	})
	return s, nil
}

func (s *stream) readAll() error {
	lines := bufio.NewScanner(s.in)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			s.refuse(line)
			continue
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			s.mu.Lock()
			s.due[request.ID] = make(chan struct{})
			s.mu.Unlock()
		}
		select {
		case s.messages <- message:
		case <-s.closed.Done():
			return io.EOF
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is larger than the limit of %d MiB", maxMessageBytes>>20)
	}
	return cmp.Or(lines.Err(), io.EOF)
}

func (s *stream) refuse(line []byte) {
	problem := `{"code":-32700,"message":"the line is not JSON"}`
	if json.Valid(line) {
		problem = `{"code":-32600,"message":"the line is not one JSON-RPC 2.0 message"}`
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(s.out, `{"jsonrpc":"2.0","id":null,"error":%s}`+"\n", problem)
}

func (s *stream) awaitAnswers() {
	ctx, cancel := context.WithTimeout(s.closed, lastAnswersWait)
	defer cancel()
	s.mu.Lock()
	due := slices.Collect(maps.Values(s.due))
	s.mu.Unlock()
	for _, answered := range due {
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
}

func (s *stream) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.messages:
		if !ok {
			s.reading.Wait()
			return nil, s.readErr
		}
		return message, nil
	case <-s.closed.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stream) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = s.out.Write(append(data, '\n'))
	if response, ok := message.(*jsonrpc.Response); ok && s.due[response.ID] != nil {
		close(s.due[response.ID])
		delete(s.due, response.ID)
	}
	return err
}

func (s *stream) Close() error {
	s.close()
	return nil
}

func (*stream) SessionID() string { return "" }
