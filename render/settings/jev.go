package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/judge/jev"
)

// AsksJev reports whether the user's text may go to Jev: they have chosen it, and the mode is not off.
func (s Settings) AsksJev() bool { return s.Judge == JudgeJev && s.Mode != ModeOff }

// Jev returns a client for resolved settings, or nil where the user has not chosen Jev or the mode is off.
// Nothing else may make one for the user's text. A hook or the MCP server calls it on [Layers.ForHook].
func (l Layers) Jev(s Settings) (*jev.Client, error) {
	if !s.AsksJev() {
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
	login, err := ReadLogin()
	if err != nil {
		return jev.Config{}, err
	}
	return l.jevConfig(s, login)
}

func (l Layers) jevConfig(s Settings, login Login) (jev.Config, error) {
	base, err := jev.CleanURL(cmp.Or(l.sdkValue("jev-url", jev.URLVariable), s.JevURL, jev.DefaultBaseURL))
	if err != nil {
		return jev.Config{}, err
	}
	config := jev.Config{
		BaseURL:  base,
		Model:    cmp.Or(l.sdkValue("jev-model", jev.ModelVariable), s.JevModel),
		Timeout:  s.JevTimeout,
		PauseDir: filepath.Join(xdg.StateHome, "jevctx"),
	}
	if environmentKeyIsFor(base, login) {
		config.Key = variable(jev.KeyVariable)
	}
	environmentKeyWins := config.Key != "" && l.trustsEnvironment()
	if base == login.BaseURL && !environmentKeyWins {
		config.Key = login.Key
	}
	return config, nil
}

// environmentKeyIsFor reports whether the environment's key may go to an endpoint. If the environment names none,
// it may go to any but the user's own server, whose key is the stored one.
func environmentKeyIsFor(base string, login Login) bool {
	named := variable(jev.URLVariable)
	if named == "" {
		return base == jev.DefaultBaseURL || base != login.BaseURL
	}
	cleaned, _ := jev.CleanURL(named)
	return cleaned == base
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
