package jev

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/objects"
)

// The environment variables of the official SDK.
const (
	KeyVariable   = "TYPESAFE_API_KEY"
	URLVariable   = "TYPESAFE_BASE_URL"
	ModelVariable = "TYPESAFE_DEFAULT_MODEL"
)

// A Login is the endpoint that the user chose, and the key that goes to it and to no other.
type Login struct {
	BaseURL string `json:"base_url"`
	Key     string `json:"key,omitempty"`
}

// ReadLogin returns the login stored at path, or the zero Login if there is none.
func ReadLogin(path string) (Login, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Login{}, nil
	}
	if err != nil {
		return Login{}, fmt.Errorf("read the Jev login: %w", err)
	}
	var login Login
	// The decoder's own message could quote the key.
	if json.Unmarshal(data, &login) != nil || login.BaseURL == "" {
		return Login{}, objects.WithHint(fmt.Errorf("the Jev login in %s is damaged", path), "run 'jevctx login' to replace it")
	}
	login.BaseURL, err = CleanURL(login.BaseURL)
	return login, err
}

// Write stores the login at path, for its owner alone.
func (l Login) Write(path string) error {
	data, _ := json.MarshalIndent(l, "", "  ") // Strings always encode.
	if err := writePrivate(path, append(data, '\n')); err != nil {
		return fmt.Errorf("store the Jev login: %w", err)
	}
	return nil
}

// Check puts one fixed question, which holds nothing of the user's, and ends any pause if it is answered.
// Unlike a list of models, that proves the key, the credit and the model's name on every compatible server.
func (c *Client) Check(ctx context.Context) (Usage, error) {
	unpaused := *c
	unpaused.config.PauseDir = ""
	result, err := unpaused.Ask(ctx, "ping", []Question{Noul("Is the text one word?", "It is one word", "It is several words")})
	if err != nil {
		return result.Usage, err
	}
	return result.Usage, c.Resume()
}

// writePrivate replaces a file in one step with one that only its owner can read.
func writePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".jev-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
