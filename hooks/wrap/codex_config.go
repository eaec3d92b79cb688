package wrap

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/jevctx/jevctx/objects/bom"
)

// codexArgs is what Codex's command line says about where its requests go.
type codexArgs struct {
	// overrides are the values of -c. The last one for a key wins.
	overrides []string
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
	if err := config.addFiles(files); err != nil {
		return nil, err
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

func (c codexConfig) addFiles(files []string) error {
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = c.add(string(bom.Decode(text)))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("read %s: %w", file, err)
		}
	}
	return nil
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
		return "", declined(fmt.Errorf("the provider %q has no base_url that jevctx can stand in for", provider))
	}
	return key, nil
}

// codexBaseURL returns the setting that says where Codex's requests go, and its value if it has one.
func codexBaseURL(system, home string, args codexArgs) (key, value string, err error) {
	config, err := readCodexConfig(system, home, args)
	if err != nil {
		return "", "", err
	}
	managed, err := readManagedCodexConfig(system)
	if err != nil {
		return "", "", err
	}
	maps.Copy(config, managed)
	key, err = config.baseURLKey()
	if err == nil && managed[key] != "" {
		err = declined(fmt.Errorf("your organization's settings for Codex fix %s, so no proxy can stand in for it", key))
	}
	return key, config[key], err
}
