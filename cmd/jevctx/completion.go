package main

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
