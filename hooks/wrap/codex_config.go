package wrap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/jevctx/jevctx/objects/bom"
	"github.com/jevctx/jevctx/objects/hint"
)

// codexArgs is what Codex's command line says about where its requests go.
type codexArgs struct {
	// overrides are the values of -c. The last one for a key wins, so jevctx's own go in at index end.
	overrides []string
	end       int
	profile   string
	// ignoresUser says that config.toml is not to be read.
	ignoresUser bool
	// elsewhere is a flag with which Codex sends its requests by a way that cannot be changed.
	elsewhere string
}

func parseCodexArgs(args []string) codexArgs {
	var parsed codexArgs
	for flag := range flagsIn(args) {
		switch flag.name {
		case "-c", "--config":
			parsed.overrides = append(parsed.overrides, flag.value)
			parsed.end = flag.end
		case "-p", "--profile":
			parsed.profile = flag.value
		case "--ignore-user-config":
			parsed.ignoresUser = true
		case "--oss", "--remote", "--cloud":
			parsed.elsewhere = flag.name
		}
	}
	return parsed
}

// A codexConfig holds Codex's settings that are strings, by their dotted keys.
type codexConfig map[string]string

// readCodexConfig layers the settings as Codex does. A project's own file cannot set a provider.
func readCodexConfig(system, home string, args codexArgs) (codexConfig, error) {
	files := []string{filepath.Join(system, "config.toml")}
	if !args.ignoresUser {
		files = append(files, filepath.Join(home, "config.toml"))
	}
	if args.profile != "" {
		files = append(files, filepath.Join(home, args.profile+".config.toml"))
	}
	config := codexConfig{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = config.add(string(bom.Decode(text)))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read %s: %w", file, err)
		}
	}
	for _, override := range args.overrides {
		if err := config.add(override); err != nil {
			// What is not TOML counts as a string.
			key, value, _ := strings.Cut(override, "=")
			config[strings.TrimSpace(key)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return config, nil
}

func (c codexConfig) add(text string) error {
	var table map[string]any
	err := toml.Unmarshal([]byte(text), &table)
	if err == nil {
		c.addTable("", table)
	}
	return err
}

func (c codexConfig) addTable(prefix string, table map[string]any) {
	for key, value := range table {
		switch value := value.(type) {
		case string:
			c[prefix+key] = value
		case map[string]any:
			c.addTable(prefix+key+".", value)
		}
	}
}

const builtInBaseURL = "openai_base_url"

// baseURLKey returns the setting that holds the base URL of the provider in use.
// The provider itself must stay, because Codex lists and resumes only the threads of its present one.
func (c codexConfig) baseURLKey() (string, error) {
	provider := c["model_provider"]
	if provider == "" || provider == "openai" {
		return builtInBaseURL, nil
	}
	key := "model_providers." + provider + ".base_url"
	if c[key] == "" || strings.Contains(provider, ".") {
		return "", withoutWrap(fmt.Errorf("the provider %q has no base_url that jevctx can stand in for", provider))
	}
	return key, nil
}

func withoutWrap(err error) error {
	return hint.With(err, "run codex without 'jevctx wrap'")
}
