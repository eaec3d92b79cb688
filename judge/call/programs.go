package call

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// unwrap skips the programs that only start another, and returns that one's name and arguments.
func unwrap(words []string) (program string, arguments []string) {
	wrapper := ""
	for i := 0; i < len(words); i++ {
		word := words[i]
		name := strings.TrimSuffix(strings.ToLower(BaseName(word)), ".exe")
		switch {
		case wrapper == "command" && word == "-v":
			return "which", words[i+1:]
		case takesValue(wrapper, word):
			i++
		case word == "", word[0] == '-', word[0] >= '0' && word[0] <= '9' && wrapper != "", strings.Contains(word, "="):
		case slices.Contains(wrappers, name):
			wrapper = name
		case i+1 < len(words) && slices.Contains(runners, name+" "+words[i+1]):
			wrapper = name
			i++
		default:
			return name, words[i+1:]
		}
	}
	if wrapper == "env" {
		return "printenv", nil
	}
	return "", nil
}

var (
	wrappers = []string{"sudo", "env", "time", "timeout", "gtimeout", "nice", "nohup", "stdbuf", "xargs", "command", "exec", "rtk", "npx", "bunx", "uvx"}
	runners  = []string{"uv run", "poetry run", "pipenv run", "bundle exec", "pnpm exec", "mise exec", "rtk proxy"}
)

func takesValue(wrapper, option string) bool {
	switch wrapper + " " + option {
	case "sudo -u", "sudo -g", "env -u", "env -C", "timeout -s", "timeout -k", "xargs -I", "uv --with", "uv --project", "uv --python", "uv --extra":
		return true
	}
	return false
}

// scriptOf returns the script that a shell is given on its command line.
func scriptOf(program string, arguments []string) string {
	for i, argument := range arguments[:max(0, len(arguments)-1)] {
		switch program {
		case "sh", "bash", "zsh", "dash", "fish":
			if strings.HasPrefix(argument, "-") && !strings.HasPrefix(argument, "--") && strings.Contains(argument, "c") {
				return arguments[i+1]
			}
		case "pwsh", "powershell", "cmd":
			if slices.Contains([]string{"-command", "-c", "/c"}, strings.ToLower(argument)) {
				return strings.Join(arguments[i+1:], " ")
			}
		}
	}
	return ""
}

// isSilent reports whether a program prints nothing, or only a line or so that the caller wrote.
func isSilent(program string) bool {
	switch program {
	case "", "cd", "pushd", "popd", "pwd", "echo", "printf", "set", "unset", "source", ".", "true", "false", ":", "[", "test", "read", "exit", "break", "continue",
		"sleep", "wait", "date", "which", "mkdir", "touch", "rm", "cp", "mv", "chmod", "trap", "write-host", "write-output", "set-location":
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
	case "cat", "bat", "head", "tail", "nl", "less", "more", "zcat", "awk", "cut", "sort", "uniq", "jq", "yq", "xxd", "od", "strings", "man", "get-content":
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
	return slices.Contains(checkers, word) || slices.Contains([]string{"test", "build", "lint", "check", "vet", "clippy", "typecheck", "nextest", "unittest"}, word)
}

// subcommand returns the first argument that is neither an option nor an option's value.
func subcommand(arguments []string) string {
	for i, argument := range arguments {
		if !strings.HasPrefix(argument, "-") && (i == 0 || !slices.Contains([]string{"-C", "-c", "--store"}, arguments[i-1])) {
			return argument
		}
	}
	return ""
}

func showsWholeFile(program string, arguments []string) bool {
	return program == "cat" || program == "nl" || program == "get-content" && !slices.Contains(arguments, "-TotalCount") && !slices.Contains(arguments, "-Tail")
}

// firstLine returns the line of its input at which a program's output starts, or 0 if that is not known or the output has gaps.
func firstLine(program string, arguments []string) int {
	number := func(text string) int {
		n, _ := strconv.ParseUint(text, 10, 30)
		return int(n)
	}
	if showsWholeFile(program, arguments) || program == "head" {
		return 1
	}
	first := 0
	for _, argument := range arguments {
		switch {
		case program == "tail" && strings.HasPrefix(strings.TrimPrefix(argument, "-n"), "+") && !slices.Contains(arguments, "-c"):
			first = number(strings.TrimLeft(argument, "-n+"))
		case program == "sed" && strings.HasSuffix(argument, "p") && !isFile(argument) && slices.Contains(arguments, "-n"):
			if first != 0 || strings.Count(argument, "p") > 1 {
				return 0
			}
			start, _, _ := strings.Cut(strings.TrimSuffix(argument, "p"), ",")
			first = number(start)
		}
	}
	return first
}

// filesOf returns the arguments that look like files, but for a search's pattern or a filter's program.
func filesOf(program string, arguments []string, input string) []string {
	var files []string
	pattern := slices.Contains([]string{"rg", "grep", "egrep", "fgrep", "ag", "ack", "sed", "awk", "jq", "yq"}, program)
	for _, argument := range arguments {
		switch {
		case strings.HasPrefix(argument, "-"), isNumber(argument):
		case pattern:
			pattern = false
		case isFile(argument):
			files = append(files, argument)
		}
	}
	if input != "" {
		files = append(files, input)
	}
	return files
}

func isFile(word string) bool {
	name := BaseName(word)
	extension := strings.ToLower(path.Ext(name))
	if len(extension) > 1 && len(extension) <= 10 && extension[1] >= 'a' && extension[1] <= 'z' {
		return !strings.ContainsAny(name, "{$") && !strings.ContainsAny(word, "*|=\n") && !strings.Contains(name, "..")
	}
	return slices.Contains([]string{"Makefile", "Dockerfile", "Gemfile", "justfile", "README", "LICENSE"}, name)
}
