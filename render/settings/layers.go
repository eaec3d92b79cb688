package settings

import (
	"fmt"
	"maps"
	"os"

	"github.com/jevctx/jevctx/objects/hint"
)

// An Origin is where a setting's value comes from.
type Origin string

// The origins, from the strongest down.
const (
	FromFlag    Origin = "flag"
	FromEnv     Origin = "environment"
	FromBranch  Origin = "branch"
	FromUser    Origin = "user"
	FromDefault Origin = "default"
)

// Layers holds all that is known before a branch is opened, keyed by setting name. The zero value gives the defaults.
type Layers struct {
	Flags, Env, User map[string]string
}

// Load reads the environment and the user's file.
func Load() (Layers, error) {
	env := map[string]string{}
	for _, key := range Keys {
		env[key.Name] = os.Getenv(key.Variable())
	}
	user, err := readUserFile()
	return Layers{Env: env, User: user}, err
}

// ForHook returns the layers without the guarded settings of the environment, which a project can set.
func (l Layers) ForHook() Layers {
	l.Env = maps.Clone(l.Env)
	for _, key := range Keys {
		if key.Guarded {
			delete(l.Env, key.Name)
		}
	}
	return l
}

// With returns the layers with one more flag.
func (l Layers) With(name, value string) Layers {
	flags := map[string]string{}
	maps.Copy(flags, l.Flags)
	flags[name] = value
	l.Flags = flags
	return l
}

// Lookup returns a setting's value and where it comes from.
func (l Layers) Lookup(key Key, branch map[string]string) (string, Origin) {
	origins := [...]Origin{FromFlag, FromEnv, FromBranch, FromUser}
	for i, layer := range [...]map[string]string{l.Flags, l.Env, branch, l.User} {
		if value := layer[key.Name]; value != "" {
			return value, origins[i]
		}
	}
	return key.Default, FromDefault
}

// Resolve returns the settings in force, given a branch's own, which may be nil.
func (l Layers) Resolve(branch map[string]string) (Settings, error) {
	var s Settings
	for _, key := range Keys {
		value, origin := l.Lookup(key, branch)
		if err := key.apply(&s, value); err != nil {
			return Settings{}, hint.With(err, key.remedy(origin))
		}
	}
	return s, nil
}

func (k Key) remedy(origin Origin) string {
	switch origin {
	case FromFlag:
		return "correct --" + k.Name
	case FromEnv:
		return "correct or unset " + k.Variable()
	case FromBranch:
		return fmt.Sprintf("run 'jevctx config %s VALUE --branch NAME'", k.Name)
	}
	return fmt.Sprintf("run 'jevctx config %s VALUE', or edit %s", k.Name, UserFile())
}
