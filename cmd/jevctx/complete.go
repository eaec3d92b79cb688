package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/jevctx/jevctx/render/settings"
)

// completeCommand is what the completion scripts call. Kong does not parse it, because its arguments are half typed.
const completeCommand = "__complete"

// complete prints the candidates for the last of the words.
func complete(e *env, app *kong.Application, words []string) {
	if len(words) == 0 {
		words = []string{""}
	}
	current := words[len(words)-1]
	line := commandLine{command: app.Node}
	for _, word := range words[:len(words)-1] {
		line.add(word)
	}
	e.useStore(line.store)
	for _, candidate := range line.candidates(e, current) {
		if strings.HasPrefix(candidate, current) {
			fmt.Fprintln(e.stdout, candidate)
		}
	}
}

// A commandLine is what the user has typed before the word that is being completed.
type commandLine struct {
	command   *kong.Node
	arguments []string
	store     string
	// openFlag is a flag whose value comes next.
	openFlag *kong.Flag
}

func (l *commandLine) flags() []*kong.Flag { return slices.Concat(l.command.AllFlags(true)...) }

func (l *commandLine) add(word string) {
	flags := l.flags()
	flag := slices.IndexFunc(flags, func(f *kong.Flag) bool { return word == "--"+f.Name || word == "-"+string(f.Short) })
	child := slices.IndexFunc(l.command.Children, func(n *kong.Node) bool { return n.Name == word })
	switch {
	case word == "=": // bash splits --flag=value into three words
	case l.openFlag != nil:
		if l.openFlag.Name == "store" {
			l.store = word
		}
		l.openFlag = nil
	case flag >= 0 && !flags[flag].IsBool():
		l.openFlag = flags[flag]
	case child >= 0:
		l.command = l.command.Children[child]
	case !strings.HasPrefix(word, "-"):
		l.arguments = append(l.arguments, word)
	}
}

// candidates returns the words that may come next.
func (l *commandLine) candidates(e *env, current string) []string {
	var names []string
	switch {
	case l.openFlag != nil:
		return l.values(e, l.openFlag.Value)
	case strings.HasPrefix(current, "-"):
		for _, flag := range l.flags() {
			names = append(names, "--"+flag.Name)
		}
	case len(l.arguments) < len(l.command.Positional):
		return l.values(e, l.command.Positional[len(l.arguments)])
	default:
		for _, child := range l.command.Children {
			if !child.Hidden {
				names = append(names, child.Name)
			}
		}
	}
	return names
}

// values returns what a flag or argument can be, going by its name.
func (l *commandLine) values(e *env, value *kong.Value) []string {
	isRevision := slices.Contains([]string{"rev", "later", "branch", "to"}, value.Name)
	isBranchName := l.command.Name == "branch" && value.Name == "name"
	switch {
	case value.Enum != "":
		return value.EnumSlice()
	case isRevision, isBranchName:
		return branchNames(e)
	case value.Name == "key":
		return settingNames()
	case value.Name == "value" && len(l.arguments) > 0:
		return settingChoices(l.arguments[0])
	}
	return settingChoices(value.Name)
}

func branchNames(e *env) (names []string) {
	// A store that cannot be read offers no names.
	tips, _ := e.repo.Branches("")
	for _, tip := range tips {
		names = append(names, tip.Name)
	}
	return names
}

func settingNames() (names []string) {
	for _, key := range settings.Keys {
		names = append(names, key.Name)
	}
	return names
}

func settingChoices(name string) []string {
	for _, key := range settings.Keys {
		if key.Name == name {
			return key.Choices
		}
	}
	return nil
}
