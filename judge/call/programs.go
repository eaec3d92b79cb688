package call

import (
	"slices"
	"strings"
)

// isSilent reports whether a program prints nothing, or only a line or so that the caller wrote.
func isSilent(program string) bool {
	switch program {
	case "", "cd", "set", "unset", "source", ".", "true", "false", ":", "[", "test", "read", "exit", "break", "continue",
		"sleep", "wait", "mkdir", "touch", "rm", "cp", "mv", "chmod", "trap", "set-location":
		return true
	}
	return printsLine(program)
}

func printsLine(program string) bool {
	switch program {
	case "echo", "printf", "pwd", "pushd", "popd", "date", "which", "write-host", "write-output":
		return true
	}
	return false
}

func programAction(program string, arguments []string) Action {
	has := func(words ...string) bool {
		return slices.ContainsFunc(arguments, func(argument string) bool { return slices.Contains(words, argument) })
	}
	switch program {
	case "jevctx":
		if verb := subcommand(arguments); verb == "show" || verb == "grep" {
			return Recall
		}
	case "sed":
		if slices.ContainsFunc(arguments, func(a string) bool { return strings.HasPrefix(a, "-i") || a == "--in-place" }) {
			return Run
		}
		return Read
	case "cat", "bat", "head", "tail", "nl", "less", "more", "zcat",
		"awk", "cut", "sort", "uniq", "jq", "yq", "xxd", "od", "strings", "man", "get-content":
		return Read
	case "rg", "grep", "egrep", "fgrep", "zgrep", "ag", "ack", "select-string", "findstr":
		if has("--files", "-l") {
			return List
		}
		return Search
	case "ls", "find", "fd", "tree", "wc", "du", "df", "ps", "stat", "printenv", "dir", "get-childitem":
		return List
	case "kubectl", "oc", "docker", "podman", "helm", "aws", "gcloud", "gsutil", "az":
		if has("get", "describe", "top", "ls", "ps", "images") && !has("run", "exec") {
			return List
		}
	case "diff":
		return Diff
	case "git", "jj":
		switch verb := subcommand(arguments); verb {
		case "diff", "show":
			if has("--stat", "--name-only", "--name-status", "--check") {
				return List
			}
			return Diff
		case "grep", "blame":
			return Search
		case "cat-file":
			return Read
		case "log", "status", "branch", "tag", "reflog", "shortlog", "ls-files", "ls-tree", "rev-parse", "remote":
			if verb == "log" && has("-p", "--patch") {
				return Diff
			}
			return List
		}
		return Run
	case "gh", "curl", "wget":
		switch {
		case has("diff"):
			return Diff
		case has("--log", "--log-failed", "watch", "--watch"):
			return Run
		case has("list"):
			return List
		}
		return Fetch
	}
	switch {
	case has("--help", "--list", "-list", "list", "--collect-only"):
		return List
	case isSilent(program):
		return Run
	case slices.Contains(checkers, program), slices.ContainsFunc(arguments, isCheck):
		return Check
	}
	return Run
}

var checkers = []string{
	"pytest", "tox", "make", "ninja", "ctest", "tsc", "jest", "vitest", "mocha", "eslint", "ruff", "mypy", "pyright", "golangci-lint",
	"mvn", "mvnw", "gradle", "gradlew", "rspec", "phpunit",
}

// isCheck also knows package scripts such as "test:unit".
func isCheck(argument string) bool {
	word, _, _ := strings.Cut(argument, ":")
	return slices.Contains(checkers, word) || slices.Contains(checkTasks, word)
}

var checkTasks = []string{"test", "build", "lint", "check", "vet", "clippy", "typecheck", "nextest", "unittest"}

// subcommand returns the first argument that is neither an option nor an option's value.
func subcommand(arguments []string) string {
	for i, argument := range arguments {
		if !strings.HasPrefix(argument, "-") && (i == 0 || !slices.Contains([]string{"-C", "-c", "--store"}, arguments[i-1])) {
			return argument
		}
	}
	return ""
}
