package settings

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/judge/jev"
)

// LoginFile returns the path of the stored key. It is kept apart from the settings, which people share as dotfiles.
func LoginFile() string { return filepath.Join(xdg.DataHome, "jevctx", "login.json") }

// Jev returns a client for resolved settings, or nil where the user has not chosen Jev or the mode is off.
// Nothing else may make one for the user's text. A hook or the MCP server calls it on [Layers.ForHook].
func (l Layers) Jev(s Settings) (*jev.Client, error) {
	if s.Judge != JudgeJev || s.Mode == ModeOff {
		return nil, nil
	}
	config, err := l.JevConfig(s)
	if err != nil {
		return nil, err
	}
	return jev.New(config)
}

// JevConfig works out the endpoint, the model and the key, whether or not Jev is chosen.
//
// The stored key goes only to the endpoint that was saved with it, and the environment's
// key never to an endpoint other than the one that the environment names. A project
// can set a hook's environment, so there it names no endpoint and displaces no stored key.
func (l Layers) JevConfig(s Settings) (jev.Config, error) {
	login, err := jev.ReadLogin(LoginFile())
	if err != nil {
		return jev.Config{}, err
	}
	return l.jevConfig(s, login)
}

func (l Layers) jevConfig(s Settings, login jev.Login) (jev.Config, error) {
	base, err := jev.CleanURL(cmp.Or(l.sdkValue("jev-url", jev.URLVariable), s.JevURL, jev.DefaultBaseURL))
	if err != nil {
		return jev.Config{}, err
	}
	config := jev.Config{
		BaseURL: base, Model: cmp.Or(l.sdkValue("jev-model", jev.ModelVariable), s.JevModel),
		Timeout: s.JevTimeout, PauseDir: filepath.Join(xdg.StateHome, "jevctx"),
	}
	named, _ := jev.CleanURL(variable(jev.URLVariable))
	if named == base || variable(jev.URLVariable) == "" && (base == jev.DefaultBaseURL || base != login.BaseURL) {
		config.Key = variable(jev.KeyVariable)
	}
	if base == login.BaseURL && (config.Key == "" || !l.trustsEnvironment()) {
		config.Key = login.Key
	}
	return config, nil
}

// LoginConfig is [Layers.JevConfig] for a new login, which passes over the old one, damaged or not.
func (l Layers) LoginConfig() (jev.Config, error) {
	s, err := l.Resolve(nil)
	if err != nil {
		return jev.Config{}, err
	}
	config, err := l.jevConfig(s, jev.Login{})
	// TypeSafe's key is not offered to a server that the environment does not name.
	if variable(jev.URLVariable) == "" && config.BaseURL != jev.DefaultBaseURL {
		config.Key = ""
	}
	return config, err
}

// ChooseJev stores the key with its endpoint, and makes Jev the user's judge.
func ChooseJev(config jev.Config) error {
	if err := (jev.Login{BaseURL: config.BaseURL, Key: config.Key}).Write(LoginFile()); err != nil {
		return err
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

// trustsEnvironment is false once [Layers.ForHook] has removed the guarded settings.
func (l Layers) trustsEnvironment() bool {
	_, present := l.Env["jev-url"]
	return present
}

// sdkValue reads a variable of the official SDK, which ranks just below the setting's own.
func (l Layers) sdkValue(setting, name string) string {
	if !l.trustsEnvironment() || l.Flags[setting] != "" || l.Env[setting] != "" {
		return ""
	}
	return variable(name)
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
