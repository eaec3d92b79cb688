package codex

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/jevctx/jevctx/hooks"
)

// This file edits config.toml as text, so that the user's comments and layout stay.

const serverHeader = "[mcp_servers.jevctx]"

type server struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
}

func parseServer(text string) (*server, error) {
	var config struct {
		Servers struct{ Jevctx *server } `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(hooks.WithoutMark(text)), &config)
	if syntax := new(toml.DecodeError); errors.As(err, &syntax) {
		line, _ := syntax.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return config.Servers.Jevctx, err
}

// A statement is a table's header or a key with its value.
type statement struct {
	// key is the whole dotted key, its table's included.
	key []string
	// start and end span the statement's lines.
	start, end int
}

// serverStatements returns what valid TOML says about jevctx's server.
func serverStatements(text string) []statement {
	offset := len(text) - len(hooks.WithoutMark(text))
	var parser unstable.Parser
	parser.Reset([]byte(text[offset:]))
	var table []string
	var found []statement
	for parser.NextExpression() {
		node := parser.Expression()
		var key []string
		var span unstable.Range
		for parts := node.Key(); parts.Next(); {
			key, span = append(key, string(parts.Node().Data)), parts.Node().Raw
		}
		if node.Kind == unstable.KeyValue {
			key, span = slices.Concat(table, key), node.Raw
		} else {
			table = key
		}
		if len(key) < 2 || key[0] != "mcp_servers" || key[1] != "jevctx" {
			continue
		}
		start, end := offset+int(span.Offset), offset+int(span.Offset+span.Length)
		restOfLine, _, _ := strings.Cut(text[end:], "\n")
		found = append(found, statement{key, max(offset, strings.LastIndex(text[:start], "\n")+1), min(len(text), end+len(restOfLine)+1)})
	}
	return found
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func addServer(text string, command []string) (string, error) {
	old, err := parseServer(text)
	if err != nil || old != nil && old.Command == command[0] && slices.Equal(old.Args, command[1:]) {
		return text, err
	}
	encoded, err := toml.Marshal(server{command[0], command[1:]})
	if err != nil {
		return "", err
	}
	newline := newlineOf(text)
	lines := strings.ReplaceAll(string(encoded), "\n", newline)
	switch {
	case old != nil:
		// What else the user has set for the server stays.
		for _, s := range slices.Backward(serverStatements(text)) {
			if len(s.key) == 2 {
				text = text[:s.end] + lines + text[s.end:]
			} else if s.key[2] == "command" || s.key[2] == "args" {
				text = text[:s.start] + text[s.end:]
			}
		}
	case text == "":
		text = serverHeader + newline + lines
	default:
		text += newline + serverHeader + newline + lines
	}
	if now, err := parseServer(text); err != nil || now == nil || now.Command != command[0] {
		return "", errors.New("mcp_servers is written inline, so " + serverHeader + " cannot be added")
	}
	return text, nil
}

func removeServer(text string) (string, error) {
	if old, err := parseServer(text); err != nil || old == nil {
		return text, err
	}
	newline := newlineOf(text)
	for _, s := range slices.Backward(serverStatements(text)) {
		before, after := text[:s.start], text[s.end:]
		// The line break that was added ahead of the table goes too, unless it now parts two lines.
		if len(s.key) == 2 && (after == "" || strings.HasSuffix(before, newline+newline)) {
			before = strings.TrimSuffix(before, newline)
		}
		text = before + after
	}
	return text, nil
}
