package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects/bom"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/settings"
)

type loginCmd struct {
	URL    string `name:"url" xor:"url" placeholder:"URL" help:"Base address of a compatible server. Left out, it is TypeSafe's or the one in use."`
	Model  string `xor:"model" placeholder:"NAME" help:"Model to ask there."`
	Forget bool   `xor:"url,model" help:"Delete the stored key, and go back to the local judge."`
}

func (*loginCmd) Help() string {
	return `Reads the key without echo, or from stdin, checks it with one fixed question and stores it for you alone. An empty key means the one in ` + jev.KeyVariable + `, or none for a server that needs none.

Examples:

  jevctx login
  pass show openrouter | jevctx login --url https://openrouter.ai/api
  jevctx login --url http://localhost:11434 --model nimble </dev/null`
}

const disclosure = `With Jev as the judge, jevctx sends to %s:
  your first and latest prompts, and the agent's latest words and calls
  tool results and command output, each with the start and end of its call
  skill descriptions, and whatever is passed to 'jevctx ask'
Keys, passwords, e-mail addresses and card numbers are masked first; source code is not.
'jevctx judge --preview' prints a session's requests without sending them.`

func (c *loginCmd) Run(ctx context.Context, e *env) error {
	if c.Forget {
		return forgetLogin(e)
	}
	layers, err := e.layers(map[string]string{"jev-url": c.URL, "jev-model": c.Model})
	if err != nil {
		return err
	}
	config, err := layers.LoginConfig()
	if err != nil {
		return err
	}
	for line := range strings.Lines(fmt.Sprintf(disclosure, config.BaseURL)) {
		e.say("%s", strings.TrimSuffix(line, "\n"))
	}
	key, err := readKey(e, config.Key != "")
	if err != nil {
		return fmt.Errorf("read the key: %w", err)
	}
	config.Key = cmp.Or(strings.TrimSpace(key), config.Key)
	client, err := jev.New(config)
	if err != nil {
		return err
	}
	usage, err := client.Check(ctx)
	if err != nil {
		return hint.With(err, "nothing was stored; check the key, the account and the address, then run 'jevctx login' again")
	}
	if err := settings.ChooseJev(config); err != nil {
		return fmt.Errorf("store the login: %w", err)
	}
	e.say("%s answered in %d ms. Jev is now the judge; 'jevctx login --forget' undoes that.", usage.Model, usage.Latency.Milliseconds())
	if config.Key != "" {
		e.say("The key is in %s, for you alone.", settings.LoginFile())
	}
	other := strings.TrimSpace(os.Getenv(jev.KeyVariable))
	if other != "" && other != config.Key && config.BaseURL == jev.DefaultBaseURL {
		e.say("%s holds another key, which commands prefer until you unset it.", jev.KeyVariable)
	}
	return nil
}

func forgetLogin(e *env) error {
	if err := settings.ForgetJev(); err != nil {
		return fmt.Errorf("forget the login: %w", err)
	}
	e.say("No key is stored now, and your settings no longer choose Jev.")
	return nil
}

func readKey(e *env, inEnvironment bool) (string, error) {
	if isTerminal(e.stdin) {
		return promptForKey(e, inEnvironment)
	}
	const longest = 16 << 10
	piped := io.LimitReader(e.stdin, longest+1)
	key, err := io.ReadAll(piped)
	if len(key) > longest {
		return "", errors.New("it is longer than 16 KiB")
	}
	return string(bom.Decode(key)), err
}

func promptForKey(e *env, inEnvironment bool) (string, error) {
	// In raw mode Ctrl-C ends the read, not the process, so the echo comes back.
	state, err := term.MakeRaw(int(e.stdin.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(e.stdin.Fd()), state) }()
	prompt := "Key: "
	if inEnvironment {
		prompt = "Key (Enter for " + jev.KeyVariable + "): "
	}
	console := struct {
		io.Reader
		io.Writer
	}{e.stdin, e.stderr}
	key, err := term.NewTerminal(console, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) {
		fmt.Fprint(e.stderr, "\r\n")
		return "", errors.New("canceled")
	}
	return key, err
}
