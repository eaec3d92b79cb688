package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/objects/hint"
)

// A Key describes one setting.
type Key struct {
	Name, Default, Help string
	// Guarded settings decide what leaves the machine, so hooks do not take them from the environment.
	Guarded bool
	// Choices are the allowed values, if there is a fixed set.
	Choices []string
	set     func(s *Settings, value string) error
}

// Keys lists every setting.
var Keys = []Key{
	{
		Name: "mode", Default: ModeOn, Help: "on prunes, observe only previews, off does neither",
		Choices: []string{ModeOn, ModeObserve, ModeOff},
		set:     func(s *Settings, v string) error { s.Mode = v; return nil },
	},
	{
		Name: "judge", Default: JudgeLocal, Help: "who scores results: local, jev or none", Guarded: true,
		Choices: []string{JudgeLocal, JudgeJev, JudgeNone},
		set:     func(s *Settings, v string) error { s.Judge = v; return nil },
	},
	{
		Name: "threshold", Default: "0.15", Help: "a score must be above this to stay",
		set: func(s *Settings, v string) error { return number(&s.Threshold, v, 1) },
	},
	{
		Name: "buffer", Default: "5", Help: "newest exchanges that sweeps leave alone",
		set: func(s *Settings, v string) error { return count(&s.Buffer, v) },
	},
	{
		Name: "budget", Default: "0", Help: "context size in tokens that forces a sweep; 0 is none",
		set: func(s *Settings, v string) error { return count(&s.Budget, v) },
	},
	{
		Name: "protect", Help: "patterns of tools and files that stay whole, with commas between; thinking keeps all thinking",
		set: func(s *Settings, v string) error {
			s.Protect = strings.FieldsFunc(v, func(r rune) bool { return r == ',' || r == ' ' })
			return checkPatterns(s.Protect)
		},
	},
	{
		Name: "scope", Default: ScopeResults, Help: "what may be hidden: results, exchanges or all",
		Choices: []string{ScopeResults, ScopeExchanges, ScopeAll},
		set:     func(s *Settings, v string) error { s.Scope = v; return nil },
	},
	{
		Name: "model", Help: "model whose prices and cache apply, if jevctx does not know the session's",
		set: func(s *Settings, v string) error { s.Model = v; return nil },
	},
	{
		Name: "cache-ttl", Default: auto, Help: "how long the provider's prompt cache lasts",
		set: func(s *Settings, v string) error { return duration(&s.CacheTTL, orZero(v)) },
	},
	{
		Name: "cache-read", Default: auto, Help: "price of a cache read, as a multiple of input",
		set: func(s *Settings, v string) error { return number(&s.CacheRead, orZero(v), 1) },
	},
	{
		Name: "cache-write", Default: auto, Help: "price of a cache write, as a multiple of input",
		set: func(s *Settings, v string) error { return number(&s.CacheWrite, orZero(v), 100) },
	},
	{
		Name: "keep-warm", Default: "off", Help: "pay to renew Claude's cache in a pause: on or off", Guarded: true,
		Choices: []string{"on", "off"},
		set:     func(s *Settings, v string) error { s.KeepWarm = v == "on"; return nil },
	},
	{
		Name: "sweeps", Default: SweepsAuto, Help: "when old results are shortened: auto, on, cold or off",
		Choices: []string{SweepsAuto, SweepsOn, SweepsCold, SweepsOff},
		set:     func(s *Settings, v string) error { s.Sweeps = v; return nil },
	},
	{
		Name: "compaction", Default: "on", Help: "sweep deeply when the host compacts: on or off",
		Choices: []string{"on", "off"},
		set:     func(s *Settings, v string) error { s.Compaction = v == "on"; return nil },
	},
	{
		Name: "skills", Default: SkillsOff, Help: "off, hint, or search, which also removes the catalog",
		Choices: []string{SkillsOff, SkillsHint, SkillsSearch},
		set:     func(s *Settings, v string) error { s.Skills = v; return nil },
	},
	{
		Name: "skill-floor", Default: "1.6", Help: "lowest Jev score, from 0 to 2, at which a skill is offered",
		set: func(s *Settings, v string) error { return number(&s.SkillFloor, v, 2) },
	},
	{
		Name: "jev-timeout", Default: "30s", Help: "deadline for one round of questions to Jev",
		set: func(s *Settings, v string) error {
			if err := duration(&s.JevTimeout, v); err != nil || s.JevTimeout > 0 {
				return err
			}
			return errors.New("a duration above zero")
		},
	},
	{
		Name: "jev-url", Help: "base address of Jev or a compatible server", Guarded: true,
		set: func(s *Settings, v string) error { s.JevURL = v; return nil },
	},
	{
		Name: "jev-model", Help: "model to ask there", Guarded: true,
		set: func(s *Settings, v string) error { s.JevModel = v; return nil },
	},
}

// Find returns the setting with the given name.
func Find(name string) (Key, error) {
	names := make([]string, len(Keys))
	for i, key := range Keys {
		if key.Name == name {
			return key, nil
		}
		names[i] = key.Name
	}
	return Key{}, hint.With(fmt.Errorf("there is no setting %q", name), "the settings are "+strings.Join(names, ", "))
}

// Portable reports whether a branch's setting may travel in a bundle. An empty value removes a setting.
func Portable(name, value string) bool {
	key, err := Find(name)
	if err != nil || key.Guarded {
		return false
	}
	return value == "" || key.Check(value) == nil
}

// Variable returns the environment variable that sets the key.
func (k Key) Variable() string {
	return "JEVCTX_" + strings.ToUpper(strings.ReplaceAll(k.Name, "-", "_"))
}

// Check reports whether value suits the key.
func (k Key) Check(value string) error { return k.apply(new(Settings), value) }

func (k Key) apply(s *Settings, value string) error {
	value = strings.TrimSpace(value)
	err := k.set(s, value)
	if last := len(k.Choices) - 1; last >= 0 && !slices.Contains(k.Choices, value) {
		err = errors.New(strings.Join(k.Choices[:last], ", ") + " or " + k.Choices[last])
	}
	if err != nil {
		return fmt.Errorf("%s is %q, but must be %w", k.Name, value, err)
	}
	return nil
}
