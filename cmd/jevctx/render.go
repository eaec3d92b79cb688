package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
)

type renderCmd struct {
	revisionArg
	Format    string `short:"f" enum:"native,openai,anthropic,text" default:"native" help:"native (the source's own), openai, anthropic or text."`
	Raw       bool   `xor:"threshold,budget" help:"Apply no decision."`
	Update    bool   `xor:"threshold,budget" help:"First import the branch's file and plan, as before a request."`
	Threshold string `xor:"threshold" placeholder:"P" help:"Preview another threshold."`
	Budget    string `xor:"budget" placeholder:"TOKENS" help:"Preview another budget."`
}

func (*renderCmd) Help() string {
	return `Prints the live context with decisions applied. Without --update it writes nothing and asks no one.

With -, it reads a request body or a list of messages, stores what is new, plans, and prints it pruned in the same shape. Pass the whole, unpruned history each time.

Examples:

  jevctx render --format text
  jevctx render fix-parser --update --format anthropic
  jevctx render - --branch chat < request.json
  jevctx render --threshold 0.3 | wc -c`
}

func (c *renderCmd) Run(ctx context.Context, e *env) error {
	if c.Rev == "-" {
		return c.piped(ctx, e)
	}
	view, err := c.view(ctx, e)
	if err != nil {
		return err
	}
	return e.verbatim(func(w io.Writer) error { return view.Write(w, transcript.Output(c.Format)) })
}

func (c *renderCmd) view(ctx context.Context, e *env) (*render.View, error) {
	if c.Update {
		return c.updated(ctx, e)
	}
	session, config, err := e.open(c.Rev, map[string]string{"threshold": c.Threshold, "budget": c.Budget})
	switch {
	case err != nil:
		return nil, err
	case c.Raw:
		return render.RawView(session), nil
	case c.Threshold != "" || c.Budget != "":
		return plan.Reconsider(session, config)
	}
	return render.NewView(session, config), nil
}

func (c *renderCmd) updated(ctx context.Context, e *env) (*render.View, error) {
	layers, err := e.layers(nil)
	if err != nil {
		return nil, err
	}
	manager := sessions.New(e.repo.Store, sessions.Options{Layers: layers.ForHook(), LockTimeout: sessions.HookLockTimeout})
	outcome, err := manager.Reimport(ctx, c.Rev, e.folder)
	if err != nil {
		return nil, err
	}
	e.warnAbout(outcome.Session.Source.Path, outcome)
	return outcome.View(), nil
}

// piped prunes the request on stdin.
func (c *renderCmd) piped(ctx context.Context, e *env) error {
	hasOtherFlags := *c != renderCmd{revisionArg: c.revisionArg, Format: "native"}
	if c.Branch == "" || hasOtherFlags {
		return hint.With(errors.New("a request on stdin needs --branch, and takes no other flag"),
			"use 'jevctx render - --branch NAME', with one name for each conversation")
	}
	body, err := stream.Read("-", e.stdin)
	if err != nil {
		return err
	}
	manager := sessions.New(e.repo.Store, sessions.Options{ReloadSettings: true, LockTimeout: sessions.HookLockTimeout})
	request := sessions.Request{Body: body, Branch: c.Branch, Source: branch.Source{Host: "api", Folder: e.folder}}
	pruned, err := manager.Prune(ctx, request)
	if err != nil {
		return err
	}
	for _, warning := range pruned.Warnings {
		e.complain("warning", warning)
	}
	if pruned.Failure != nil {
		e.complain("warning", fmt.Errorf("nothing new is hidden: %w", pruned.Failure))
	}
	return e.verbatim(func(w io.Writer) error {
		_, err := w.Write(pruned.Body)
		return err
	})
}
