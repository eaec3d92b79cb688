package jev

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/judge/redact"
)

const (
	askPath = "/v1/systemone"
	// attemptTimeout leaves time for a retry after a connection that hangs.
	attemptTimeout = 10 * time.Second
	maxReplyBytes  = 16 << 20
)

// post makes one request.
func (c *Client) post(ctx context.Context, body []byte, batch []*encoded) (reply, *Error) {
	// A user who raises the timeout for a slow local model raises it for each attempt too.
	ctx, cancel := context.WithTimeout(ctx, max(attemptTimeout, c.config.Timeout/maxAttempts))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.config.BaseURL+askPath, bytes.NewReader(body))
	if err != nil {
		return reply{}, c.transportError(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "jevctx")
	if c.config.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.config.Key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, c.transportError(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	switch {
	case response.StatusCode != http.StatusOK:
		return reply{}, c.statusError(response, data)
	case err != nil && ctx.Err() != nil:
		return reply{}, c.transportError(ctx.Err())
	case err != nil || bytes.HasPrefix(data, []byte("{")) && !gjson.ValidBytes(data):
		return reply{}, &Error{Cause: cutReply}
	}
	return c.decode(data, batch, requestOverhead+tokensIn(body))
}

func (c *Client) transportError(err error) *Error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Cause: timedOut}
	case errors.Is(err, context.Canceled):
		return &Error{Cause: canceled}
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return &Error{Cause: unreachable, Detail: c.printable(err.Error())}
}

func (c *Client) statusError(response *http.Response, body []byte) *Error {
	status := response.StatusCode
	failure := &Error{Status: status, retryAfter: retryAfter(response.Header)}
	isJSON := gjson.ValidBytes(body)
	if isJSON {
		failure.Detail = c.printable(messageIn(gjson.ParseBytes(body)))
	}
	switch {
	case status == http.StatusForbidden && !isJSON:
		failure.Cause = firewall
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && c.config.Key == "":
		failure.Cause = noKey
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		failure.Cause = badKey
	case status == http.StatusPaymentRequired:
		failure.Cause = noCredit
	case status == http.StatusRequestEntityTooLarge, status == http.StatusBadRequest && bytes.Contains(body, []byte("max_tokens_exceeded")):
		failure.Cause = tooLarge
	case status == http.StatusRequestTimeout:
		failure.Cause = timedOut
	case status == http.StatusTooManyRequests:
		failure.Cause = rateLimited
	case status >= http.StatusInternalServerError:
		failure.Cause = serverError
	case status >= http.StatusBadRequest:
		failure.Cause = rejected
	case status >= http.StatusMultipleChoices:
		failure.Cause = redirected
	default:
		failure.Cause = badAnswer
	}
	return failure
}

// messageIn looks where the official SDK does. It never returns the whole body, where a 422 echoes the request.
func messageIn(body gjson.Result) string {
	for _, path := range []string{"error", "error.message", "message", "detail", "detail.message", "detail.0.msg"} {
		if message := body.Get(path); message.Type == gjson.String {
			return message.Str
		}
	}
	return ""
}

// printable makes a server's words safe for a log, a terminal and the store.
func (c *Client) printable(text string) string {
	words := strings.FieldsFunc(c.Redact(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	// A key too short for redaction to know it is still not repeated.
	if i := slices.Index(words, c.config.Key); i >= 0 {
		words[i] = redact.Mask
	}
	return redact.Head(strings.Join(words, " "), 200)
}

func retryAfter(header http.Header) time.Duration {
	const longest = time.Hour
	wait := func(name string, unit time.Duration) (time.Duration, bool) {
		count, err := strconv.ParseFloat(header.Get(name), 64)
		return time.Duration(min(count*float64(unit), float64(longest))), err == nil && count >= 0
	}
	if delay, ok := wait("Retry-After-Ms", time.Millisecond); ok {
		return delay
	}
	if delay, ok := wait("Retry-After", time.Second); ok {
		return delay
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(time.Until(date), longest)
	}
	return 0
}
