package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/jevctx/jevctx/render/settings"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Completes commands, flags, settings and branch names. Add the line for your shell to its start-up file.

Examples:

  source <(jevctx completion bash)
  source <(jevctx completion zsh)
  jevctx completion fish | source`
}

// The scripts pass the words typed so far to completeCommand, and fall back to file names if it prints nothing.
// They never evaluate what it prints: branch names come from transcripts.
var completionScripts = map[string]string{
	"bash": `_jevctx() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <(jevctx __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _jevctx jevctx
`,
	"zsh": `#compdef jevctx
_jevctx() {
  local -a found
  found=(${(f)"$(jevctx __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _jevctx jevctx
`,
	"fish": `function __jevctx_complete
  set -l current (commandline -ct)
  set -l typed (commandline -opc)
  set -e typed[1]
  set -l found (jevctx __complete $typed "$current" 2>/dev/null)
  if set -q found[1]
    printf '%s\n' $found
  else
    __fish_complete_path "$current"
  end
end
complete -c jevctx -f -a '(__jevctx_complete)'
`,
}

func (c *completionCmd) Run(e *env) error {
	_, err := e.stdout.WriteString(completionScripts[c.Shell])
	return err
}

// completeCommand is no kong command, because its arguments are half-typed ones.
const completeCommand = "__complete"

// complete prints the candidates for the last of the words.
func complete(e *env, app *kong.Application, words []string) {
	if len(words) == 0 {
		words = []string{""}
	}
	current := words[len(words)-1]
	for _, candidate := range candidates(e, app, words[:len(words)-1], current) {
		if strings.HasPrefix(candidate, current) {
			fmt.Fprintln(e.stdout, candidate)
		}
	}
}

func candidates(e *env, app *kong.Application, typed []string, current string) []string {
	node, store := app.Node, ""
	var arguments []string
	var awaited *kong.Flag
	for _, word := range typed {
		flags := slices.Concat(node.AllFlags(true)...)
		flag := slices.IndexFunc(flags, func(f *kong.Flag) bool { return word == "--"+f.Name || word == "-"+string(f.Short) })
		child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=": // bash splits --flag=value into three words
		case awaited != nil:
			if awaited.Name == "store" {
				store = word
			}
			awaited = nil
		case flag >= 0 && !flags[flag].IsBool():
			awaited = flags[flag]
		case child >= 0:
			node = node.Children[child]
		case !strings.HasPrefix(word, "-"):
			arguments = append(arguments, word)
		}
	}
	e.useStore(store)

	var names []string
	switch {
	case awaited != nil:
		return valuesOf(e, node, awaited.Value, nil)
	case strings.HasPrefix(current, "-"):
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			names = append(names, "--"+flag.Name)
		}
	case len(arguments) < len(node.Positional):
		return valuesOf(e, node, node.Positional[len(arguments)], arguments)
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				names = append(names, child.Name)
			}
		}
	}
	return names
}

// valuesOf returns what a flag or argument can be, going by its name.
func valuesOf(e *env, command *kong.Node, value *kong.Value, earlier []string) []string {
	var names []string
	switch name := value.Name; {
	case value.Enum != "":
		return value.EnumSlice()
	case slices.Contains([]string{"rev", "later", "branch", "to"}, name), name == "name" && command.Name == "branch":
		// A store that cannot be read offers no names.
		tips, _ := e.repo.Branches("")
		for _, tip := range tips {
			names = append(names, tip.Name)
		}
	default:
		for _, key := range settings.Keys {
			if name == "key" {
				names = append(names, key.Name)
			} else if key.Name == name || name == "value" && slices.Contains(earlier, key.Name) {
				return key.Choices
			}
		}
	}
	return names
}
