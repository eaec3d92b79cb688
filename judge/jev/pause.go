package jev

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// failuresToPause calls in a row without one answer pause the client for outagePause.
	failuresToPause = 3
	outagePause     = 15 * time.Minute
)

// A failureLog counts the calls that have failed since the last answer.
type failureLog struct {
	Last     Error     `json:"last"`
	Failures int       `json:"failures"`
	Time     time.Time `json:"time"`
	// NotBefore is when the server's Retry-After ends.
	NotBefore time.Time `json:"not_before"`
}

// pauseFile is named after the endpoint, the model and the key, so a change to any of them starts afresh.
func (c *Client) pauseFile() string {
	sum := sha256.Sum256([]byte(c.config.BaseURL + "\n" + c.config.Model + "\n" + c.config.Key))
	return filepath.Join(c.config.PauseDir, fmt.Sprintf("jev-pause-%x.json", sum[:4]))
}

// failureLog reads the pause file. One that is absent or damaged pauses nothing.
func (c *Client) failureLog() (s failureLog) {
	if c.config.PauseDir == "" {
		return failureLog{}
	}
	data, err := os.ReadFile(c.pauseFile())
	if err != nil || json.Unmarshal(data, &s) != nil {
		return failureLog{}
	}
	return s
}

func (c *Client) paused() *Error {
	s := c.failureLog()
	outage := s.Failures >= failuresToPause && time.Since(s.Time).Abs() < outagePause
	if !s.Last.Cause.needsUser() && !outage && !time.Now().Before(s.NotBefore) {
		return nil
	}
	s.Last.Paused = true
	return &s.Last
}

// LastFailure returns why the latest call got no answer, and when. It is nil if that call got one.
func (c *Client) LastFailure() (*Error, time.Time) {
	s := c.failureLog()
	if s.Failures == 0 {
		return nil, time.Time{}
	}
	return &s.Last, s.Time
}

// remember records how a call ended. If it cannot, the next call simply tries again.
func (c *Client) remember(r *run) {
	switch failure := r.failure; {
	case c.config.PauseDir == "", failure != nil && failure.Cause == canceled:
	case failure == nil, r.replies > 0 && !failure.Cause.needsUser():
		_ = c.Resume()
	default:
		now := time.Now()
		failures := c.failureLog().Failures + 1
		// A few texts that are always refused must not pause the questions about all others.
		if failure.Cause == tooLarge || failure.Cause == firewall && r.splits < firewallSplits {
			failures = 1
		}
		data, _ := json.Marshal(failureLog{*failure, failures, now, now.Add(failure.retryAfter)})
		_ = os.MkdirAll(c.config.PauseDir, 0o700)
		_ = os.WriteFile(c.pauseFile(), data, 0o600)
	}
}

// Resume ends a pause.
func (c *Client) Resume() error {
	if c.config.PauseDir == "" {
		return nil
	}
	if err := os.Remove(c.pauseFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("end the pause of Jev: %w", err)
	}
	return nil
}
