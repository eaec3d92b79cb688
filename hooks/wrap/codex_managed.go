package wrap

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// codexSystemFolder holds an administrator's settings for Codex.
func codexSystemFolder() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(getenv("ProgramData"), `C:\ProgramData`), "OpenAI", "Codex")
	}
	return "/etc/codex"
}

// readManagedCodexConfig returns the settings that outrank Codex's command line, and so jevctx's own.
func readManagedCodexConfig(system string) (codexConfig, error) {
	files := []string{filepath.Join(system, "requirements.toml")}
	if runtime.GOOS != "windows" {
		files = append([]string{filepath.Join(system, "managed_config.toml")}, files...)
	}
	managed := codexConfig{}
	if err := managed.addFiles(files); err != nil {
		return nil, err
	}
	if runtime.GOOS != "darwin" {
		return managed, nil
	}
	for _, user := range []string{"", getenv("USER")} {
		profile := filepath.Join("/Library/Managed Preferences", user, "com.openai.codex.plist")
		if err := managed.addProfile(profile); err != nil {
			return nil, err
		}
	}
	return managed, nil
}

// addProfile adds the settings of a device profile on macOS.
func (c codexConfig) addProfile(path string) error {
	if !exists(path) {
		return nil
	}
	for _, key := range []string{"config_toml_base64", "requirements_toml_base64"} {
		// This fails for a key that the profile lacks, and then prints nothing that counts.
		encoded, err := exec.Command("/usr/bin/plutil", "-extract", key, "raw", path).Output()
		if err != nil {
			continue
		}
		text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(string(encoded)))
		if err == nil {
			err = c.add(string(text))
		}
		if err != nil {
			return fmt.Errorf("read %s in %s: %w", key, path, err)
		}
	}
	return nil
}
