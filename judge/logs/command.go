package logs

import (
	"path"
	"slices"
	"strings"
)

// purposeOf returns Listing if any part of a shell command shows, searches or lists something,
// Recalled if it fetches hidden text, and otherwise Unknown.
// Whoever runs such a command has chosen what to see, even when that is a part of a log.
// What stands in quotes is read both as arguments and as a command, which can only err towards leaving output whole.
func purposeOf(command string) Kind {
	kind := Unknown
	command = strings.ReplaceAll(command, "||", ";")
	command += ";" + strings.NewReplacer(`"`, ";", "'", ";").Replace(command)
	for pipeline := range strings.FieldsFuncSeq(command, endsPipeline) {
		for i, stage := range strings.Split(pipeline, "|") {
			switch program, args := programOf(stage); {
			case program == "jevctx":
				return Recalled
			case i > 0 && slices.Contains([]string{"head", "tail", "cat"}, program):
			case shows(program, args):
				kind = Listing
			}
		}
	}
	return kind
}

func endsPipeline(r rune) bool { return strings.ContainsRune(";&\n()`", r) }

// programOf skips variables, shell keywords and wrappers to find what a stage of a pipeline runs.
func programOf(stage string) (program string, args []string) {
	words := strings.Fields(stage)
	for i, word := range words {
		word = strings.Trim(word, `"'`)
		program = strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
		switch program {
		case "sudo", "env", "time", "timeout", "nice", "xargs", "command", "exec", "rtk", "sh", "bash", "zsh", "do", "then", "else", "if", "{", "!":
			continue
		}
		if word != "" && word[0] != '-' && !isDigit(word[0]) && !strings.Contains(word, "=") {
			return program, words[i+1:]
		}
	}
	return "", nil
}

var gitViews = []string{"diff", "show", "log", "status", "blame", "grep", "ls-files", "ls-tree", "branch", "tag", "reflog", "cat-file"}

func shows(program string, args []string) bool {
	switch program {
	case "cat", "bat", "head", "tail", "sed", "awk", "nl", "less", "more", "zcat", "cut", "sort", "uniq", "jq", "yq", "xxd", "od", "strings",
		"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "find", "fd", "ls", "tree", "du", "ps", "diff", "man", "printenv",
		"get-content", "select-string", "get-childitem", "findstr", "dir":
		return true
	case "git":
		for len(args) > 1 && args[0][0] == '-' {
			if args[0] == "-C" || args[0] == "-c" {
				args = args[1:]
			}
			args = args[1:]
		}
		return len(args) > 0 && slices.Contains(gitViews, args[0])
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"--help", "--list", "-list", "list", "--collect-only"}, arg)
	})
}
