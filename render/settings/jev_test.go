package settings_test

import (
	"strings"
	"testing"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/render/settings"
)

func jevLayers(t *testing.T, env map[string]string) settings.Layers {
	t.Helper()
	t.Cleanup(xdg.Reload)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	for _, name := range []string{jev.URLVariable, jev.KeyVariable, jev.ModelVariable, "JEVCTX_JEV_URL", "JEVCTX_JUDGE"} {
		t.Setenv(name, env[name])
	}
	xdg.Reload()
	layers, err := settings.Load()
	if err != nil {
		t.Fatal(err)
	}
	return layers
}

func TestAKeyGoesOnlyToItsOwnEndpoint(t *testing.T) {
	const mine, other, hook = "https://mine.example", "https://other.example", true
	for name, c := range map[string]struct {
		login, setting, envURL, envKey string
		hook                           bool
		wantURL, wantKey               string
	}{
		"login alone":                       {mine, mine, "", "", !hook, mine, "stored"},
		"same endpoint, spelt differently":  {mine, mine, mine + "/", " ", !hook, mine, "stored"},
		"other endpoint in the environment": {mine, mine, other, "", !hook, other, ""},
		"other endpoint in the settings":    {mine, other, "", "", !hook, other, ""},
		"endpoint unset":                    {mine, "", "", "", !hook, jev.DefaultBaseURL, ""},
		"other endpoint with its key":       {mine, mine, other, "env", !hook, other, "env"},
		"TypeSafe key beside another login": {mine, mine, "", "env", !hook, mine, "stored"},
		"environment over login":            {jev.DefaultBaseURL, "", "", "env", !hook, jev.DefaultBaseURL, "env"},
		"hook":                              {mine, mine, other, "env", hook, mine, "stored"},
		"hook with a project's key":         {jev.DefaultBaseURL, "", "", "env", hook, jev.DefaultBaseURL, "stored"},
		"hook with a broken variable":       {mine, mine, "::", "", hook, mine, "stored"},
		"hook without a login":              {"", mine, "", "env", hook, mine, "env"},
		"hook with another endpoint's key":  {"", "", other, "env", hook, jev.DefaultBaseURL, ""},
	} {
		t.Run(name, func(t *testing.T) {
			layers := jevLayers(t, map[string]string{jev.URLVariable: c.envURL, jev.KeyVariable: c.envKey})
			if c.login != "" {
				if err := settings.ChooseJev(jev.Config{BaseURL: c.login, Key: "stored"}); err != nil {
					t.Fatal(err)
				}
			}
			if c.hook {
				layers = layers.ForHook()
			}
			if got, err := layers.JevConfig(settings.Settings{JevURL: c.setting}); err != nil || got.BaseURL != c.wantURL || got.Key != c.wantKey {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestADamagedLoginIsNamedAndCanBeReplaced(t *testing.T) {
	layers := jevLayers(t, nil)
	if err := atomicfile.Write(settings.LoginFile(), []byte(`{"key":hunter2}`)); err != nil {
		t.Fatal(err)
	}
	if _, err := layers.JevConfig(settings.Settings{}); err == nil || !strings.HasSuffix(err.Error(), "is damaged") {
		t.Errorf("a damaged login gave %v", err)
	}
	if _, err := layers.LoginConfig(); err != nil {
		t.Error(err)
	}
}

func TestOnlyTheUserChoosesJev(t *testing.T) {
	chosen := func(layers settings.Layers, branch map[string]string) bool {
		config, _ := layers.Resolve(branch)
		client, err := layers.Jev(config)
		if err != nil {
			t.Fatal(err)
		}
		return client != nil
	}
	if chosen(jevLayers(t, map[string]string{jev.KeyVariable: "env"}), nil) {
		t.Error("a key in the environment chose Jev")
	}
	layers := jevLayers(t, map[string]string{"JEVCTX_JUDGE": "jev"})
	if !chosen(layers, nil) || chosen(layers.ForHook(), nil) || !chosen(layers.ForHook(), map[string]string{"judge": "jev"}) {
		t.Error("a command trusts the environment, and a hook only the settings")
	}
	if chosen(layers, map[string]string{"mode": "off"}) {
		t.Error("mode off still asks Jev")
	}
}
