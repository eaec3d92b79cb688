// Package jev puts typed questions to TypeSafe's Jev, or to any server with the same API.
//
// A [Client] redacts every field that it sends, and returns only answers that
// it has checked. A question that went unanswered has a nil answer, never a
// zero, so a failure cannot be read as "irrelevant".
package jev

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jevctx/jevctx/judge/redact"
	"github.com/jevctx/jevctx/objects/loopback"
)

// The defaults of the official SDK, and of jevctx for the timeout.
const (
	DefaultBaseURL = "https://api.typesafe.ai"
	DefaultModel   = "jev-latest"
	defaultTimeout = 30 * time.Second
)

// The environment variables of the official SDK.
const (
	KeyVariable   = "TYPESAFE_API_KEY"
	URLVariable   = "TYPESAFE_BASE_URL"
	ModelVariable = "TYPESAFE_DEFAULT_MODEL"
)

// A Config says whom a client asks.
type Config struct {
	// BaseURL is required, and leaves out /v1.
	BaseURL string
	// Key may be empty for a server that needs none.
	Key   string
	Model string
	// Timeout bounds one call of [Client.Ask], with all its requests and retries.
	Timeout time.Duration
	// PauseDir is where a pause is kept between processes. With none, the client never pauses.
	PauseDir string
}

// A Client is safe for concurrent use.
type Client struct {
	config Config
	http   *http.Client
}

// New returns a client. It makes no connection.
func New(config Config) (*Client, error) {
	var err error
	config.BaseURL, err = CleanURL(config.BaseURL)
	if err != nil {
		return nil, err
	}
	config.Key = strings.TrimSpace(config.Key)
	if strings.ContainsFunc(config.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the Jev key holds a space or a character that no key has")
	}
	config.Model = cmp.Or(strings.TrimSpace(config.Model), DefaultModel)
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	return &Client{config, &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: parallel,
			IdleConnTimeout:     time.Minute,
		},
		// A redirect would take the key and the text to a place that the user did not choose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// BaseURL returns the endpoint that the client asks.
func (c *Client) BaseURL() string { return c.config.BaseURL }

// Model returns the model that the client asks for, which may be an alias.
func (c *Client) Model() string { return c.config.Model }

// Redact masks the client's own key as well as all that [redact.Text] does. Call it before cutting a text.
func (c *Client) Redact(text string) string { return redact.Text(text, c.config.Key) }

// Secrets finds what [Client.Redact] would mask, for [redact.Slice].
func (c *Client) Secrets(text string) []redact.Span { return redact.Find(text, c.config.Key) }

// CleanURL checks a base URL and returns it in the form in which endpoints are compared.
// Its errors do not repeat the URL, which may hold a password.
func CleanURL(base string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(base))
	isWeb := err == nil && (u.Scheme == "https" || u.Scheme == "http")
	switch {
	case !isWeb || u.Hostname() == "":
		return "", fmt.Errorf("the Jev endpoint is not a URL such as %s", DefaultBaseURL)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", errors.New("the Jev endpoint must not hold a user, a password or a query")
	}
	u.Host = strings.ToLower(u.Host)
	if u.Scheme == "http" && !loopback.IsHost(u.Hostname()) {
		return "", fmt.Errorf("the Jev endpoint %s needs https: plain http goes only to this machine", u.Host)
	}
	path := strings.TrimRight(u.EscapedPath(), "/")
	path = strings.TrimSuffix(strings.TrimSuffix(path, askPath), "/v1")
	return u.Scheme + "://" + u.Host + path, nil
}
