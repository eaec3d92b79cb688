package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/objects/hint"
)

// LoginFile returns the path of the stored key. It is kept apart from the settings, which people share as dotfiles.
func LoginFile() string { return filepath.Join(xdg.DataHome, "jevctx", "login.json") }

// A Login is the endpoint that the user chose, and the key that goes to it and to no other.
type Login struct {
	BaseURL string `json:"base_url"`
	Key     string `json:"key,omitempty"`
}

// ReadLogin returns the stored login, or the zero Login if there is none.
func ReadLogin() (Login, error) {
	data, err := os.ReadFile(LoginFile())
	if errors.Is(err, fs.ErrNotExist) {
		return Login{}, nil
	}
	if err != nil {
		return Login{}, fmt.Errorf("read the Jev login: %w", err)
	}
	var login Login
	// The decoder's own message could quote the key.
	if json.Unmarshal(data, &login) != nil || login.BaseURL == "" {
		return Login{}, hint.With(fmt.Errorf("the Jev login in %s is damaged", LoginFile()), "run 'jevctx login' to replace it")
	}
	login.BaseURL, err = jev.CleanURL(login.BaseURL)
	return login, err
}

// LoginConfig is [Layers.JevConfig] for a new login, which passes over the old one, damaged or not.
func (l Layers) LoginConfig() (jev.Config, error) {
	s, err := l.Resolve(nil)
	if err != nil {
		return jev.Config{}, err
	}
	config, err := l.jevConfig(s, Login{})
	// TypeSafe's key is not offered to a server that the environment does not name.
	if variable(jev.URLVariable) == "" && config.BaseURL != jev.DefaultBaseURL {
		config.Key = ""
	}
	return config, err
}

// ChooseJev stores the key with its endpoint, and makes Jev the user's judge.
func ChooseJev(config jev.Config) error {
	data, _ := json.Marshal(Login{config.BaseURL, config.Key}) // Strings always encode.
	if err := atomicfile.Write(LoginFile(), append(data, '\n')); err != nil {
		return fmt.Errorf("store the Jev login: %w", err)
	}
	for _, setting := range [][2]string{{"jev-url", config.BaseURL}, {"jev-model", config.Model}, {"judge", JudgeJev}} {
		if err := SetUser(setting[0], setting[1]); err != nil {
			return err
		}
	}
	return nil
}

// ForgetJev deletes the stored key and the user's choice of Jev.
// The endpoint stays, or a branch that chose Jev for itself would turn to the default one.
func ForgetJev() error {
	if err := os.Remove(LoginFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	user, err := readUserFile()
	if err != nil || !strings.EqualFold(user["judge"], JudgeJev) {
		return err
	}
	return SetUser("judge", "")
}
