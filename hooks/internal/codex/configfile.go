package codex

import (
	"reflect"
	"slices"

	"github.com/jevctx/jevctx/hooks/internal/jsonedit"
	"github.com/jevctx/jevctx/render/settings"
	"github.com/jevctx/jevctx/render/tomledit"
)

// forwarded lists the variables that Codex must pass on to the server, which it starts with next to none.
// Without them the server would use another store, and other settings, than the hooks do.
func forwarded() []string {
	names := []string{"CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "JEVCTX_STORE"}
	for _, key := range settings.Keys {
		if slices.Contains([]string{"mode", "skills", "skill-floor"}, key.Name) {
			names = append(names, key.Variable())
		}
	}
	return names
}

func parseServer(text string) (map[string]any, error) {
	var config struct {
		Servers struct{ Jevctx map[string]any } `toml:"mcp_servers"`
	}
	err := tomledit.Decode(text, &config)
	return config.Servers.Jevctx, err
}

// addServer keeps whatever else the user has set for the server.
func addServer(text string, command []string) (string, error) {
	old, err := parseServer(text)
	variables, _ := old["env_vars"].([]any)
	for _, setting := range []struct {
		name  string
		value any
	}{{"command", command[0]}, {"args", with(nil, command[1:])}, {"env_vars", with(variables, forwarded())}} {
		if err == nil && !reflect.DeepEqual(old[setting.name], setting.value) {
			text, err = tomledit.Set(text, setting.value, "mcp_servers", "jevctx", setting.name)
		}
	}
	return text, err
}

// with adds to a list the words that it lacks.
func with(list []any, words []string) []any {
	extended := slices.Clone(list)
	for _, word := range words {
		if !slices.Contains(list, any(word)) {
			extended = append(extended, word)
		}
	}
	return extended
}

func removeServer(text string, _ jsonedit.Empties) (string, error) {
	if old, err := parseServer(text); err != nil || old == nil {
		return text, err
	}
	return tomledit.Delete(text, "mcp_servers", "jevctx"), nil
}
