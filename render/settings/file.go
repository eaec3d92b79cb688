package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/adrg/xdg"
	"github.com/pelletier/go-toml/v2"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/objects/bom"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/tomledit"
)

// configDir returns the folder of the user's settings.
func configDir() string { return filepath.Join(xdg.ConfigHome, "jevctx") }

// UserFile returns the path of the user's settings.
func UserFile() string { return filepath.Join(configDir(), "config.toml") }

// DefaultStore returns the store's place in the platform's data folder.
func DefaultStore() string { return filepath.Join(xdg.DataHome, "jevctx", "store") }

func readUserText() (string, error) {
	data, err := os.ReadFile(UserFile())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("read the settings: %w", err)
	}
	return bom.Decode(string(data)), nil
}

func readUserFile() (map[string]string, error) {
	text, err := readUserText()
	if err != nil || text == "" {
		return nil, err
	}
	return parse(text)
}

func parse(text string) (map[string]string, error) {
	var raw map[string]any
	if err := toml.Unmarshal([]byte(text), &raw); err != nil {
		place := UserFile()
		if syntax := new(toml.DecodeError); errors.As(err, &syntax) {
			line, _ := syntax.Position()
			place += ":" + strconv.Itoa(line)
		}
		return nil, hint.With(fmt.Errorf("%s: %w", place, err), `each line should look like: mode = "on"`)
	}
	values := map[string]string{}
	for name, value := range raw {
		if _, err := Find(name); err != nil {
			return nil, fmt.Errorf("%s: %w", UserFile(), err)
		}
		values[name] = spell(value)
	}
	return values, nil
}

// spell writes a TOML value as it would be given in a flag.
func spell(value any) string {
	switch value := value.(type) {
	case []any:
		words := make([]string, len(value))
		for i, word := range value {
			words[i] = spell(word)
		}
		return strings.Join(words, ",")
	case bool:
		if value {
			return "on"
		}
		return "off"
	}
	return fmt.Sprint(value)
}

// SetUser changes one setting in the user's file and keeps its other lines. An empty value removes the setting.
func SetUser(name, value string) error {
	text, err := readUserText()
	if err != nil {
		return err
	}
	if _, err := parse(text); err != nil {
		return err
	}
	if value == "" {
		text = tomledit.Delete(text, name)
	} else {
		text, err = tomledit.Set(text, typed(value), name)
	}
	if err == nil {
		err = atomicfile.Write(UserFile(), []byte(text))
	}
	if err != nil {
		return fmt.Errorf("set %s in %s: %w", name, UserFile(), err)
	}
	return nil
}

// typed returns a number as one, so that it is written without quotes.
func typed(value string) any {
	if whole, err := strconv.ParseInt(value, 10, 64); err == nil {
		return whole
	}
	if fraction, err := strconv.ParseFloat(value, 64); err == nil && spell(fraction) == value {
		return fraction
	}
	return value
}

// OpenStore opens the store in a folder or, with none, the one that JEVCTX_STORE names, or else the default.
func OpenStore(dir string) *objects.Store {
	return objects.Open(cmp.Or(dir, os.Getenv("JEVCTX_STORE"), DefaultStore()))
}
