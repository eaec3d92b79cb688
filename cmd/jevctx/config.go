package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

type configCmd struct {
	Key    string  `arg:"" optional:"" help:"Setting to show or change. Left out, all are listed."`
	Value  *string `arg:"" optional:"" help:"Its new value."`
	Unset  bool    `help:"Remove the setting."`
	Branch string  `short:"b" placeholder:"NAME" help:"Use this branch's settings, not the user's."`
	JSON   bool    `name:"json" help:"Print JSON."`
}

func (*configCmd) Help() string {
	return `Settings come from flags, then JEVCTX_* variables, then the branch, then the user's file. They apply on the next call.

Examples:

  jevctx config
  jevctx config protect webfetch,task
  jevctx config mode observe --branch fix-parser`
}

type configEntry struct {
	Key    string          `json:"key"`
	Value  string          `json:"value"`
	Origin settings.Origin `json:"origin"`
}

func (c *configCmd) Run(ctx context.Context, e *env) error {
	keys := settings.Keys
	if c.Key != "" {
		key, err := settings.Find(c.Key)
		if err != nil {
			return err
		}
		keys = []settings.Key{key}
	}
	switch {
	case c.Unset && (c.Key == "" || c.Value != nil):
		return hint.With(errors.New("--unset takes a setting's name and no value"), "for example: jevctx config budget --unset")
	case c.Unset:
		return c.set(ctx, e, keys[0], "")
	case c.Value != nil:
		if err := keys[0].Check(*c.Value); err != nil {
			return err
		}
		return c.set(ctx, e, keys[0], *c.Value)
	}
	return c.list(e, keys)
}

func (c *configCmd) set(ctx context.Context, e *env, key settings.Key, value string) error {
	if os.Getenv(key.Variable()) != "" {
		defer e.say("%s is set, and overrides this.", key.Variable())
	}
	if c.Branch == "" {
		return settings.SetUser(key.Name, value)
	}
	manager, err := e.sessions(nil)
	if err != nil {
		return err
	}
	tip, err := e.repo.FindBranch(c.Branch, e.folder)
	if err != nil {
		return err
	}
	outcome, err := manager.Record(ctx, sessions.Update{Branch: tip.Name, Set: map[string]string{key.Name: value}})
	if err != nil {
		return err
	}
	e.warnAbout(tip.Name, outcome)
	if len(outcome.Plan.Changes) == 0 && slices.Contains([]string{"threshold", "buffer", "protect", "scope"}, key.Name) {
		e.say("This applies at the next sweep. 'jevctx judge %s' sweeps now.", c.Branch)
	}
	return nil
}

func (c *configCmd) list(e *env, keys []settings.Key) error {
	layers, err := settings.Load()
	if err != nil {
		return err
	}
	var ofBranch map[string]string
	if c.Branch != "" {
		session, err := e.repo.Resolve(c.Branch, e.folder)
		if err != nil {
			return err
		}
		ofBranch = session.Settings
	}
	entries := make([]configEntry, len(keys))
	rows := make([][]string, len(keys))
	for i, key := range keys {
		value, origin := layers.Lookup(key, ofBranch)
		entries[i] = configEntry{key.Name, value, origin}
		rows[i] = []string{key.Name, value, string(origin), key.Help}
	}
	switch {
	case c.JSON:
		return e.printJSON(entries)
	case c.Key != "":
		fmt.Fprintln(e.stdout, display.Inert(entries[0].Value))
	default:
		printTable(e.stdout, []column{{}, {paint: e.out.green}, {paint: e.out.cyan}, {wraps: true, paint: e.out.faint}}, rows)
	}
	return nil
}
