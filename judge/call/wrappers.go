package call

import (
	"slices"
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
		case word == "", word[0] == '-', isNumber(word[:1]) && wrapper != "", strings.Contains(word, "="):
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
	wrappers = []string{
		"sudo", "env", "time", "timeout", "gtimeout", "nice", "nohup", "stdbuf",
		"xargs", "command", "exec", "rtk", "npx", "bunx", "uvx",
	}
	runners = []string{"uv run", "poetry run", "pipenv run", "bundle exec", "pnpm exec", "mise exec", "rtk proxy"}
)

func takesValue(wrapper, option string) bool {
	switch wrapper + " " + option {
	case "sudo -u", "sudo -g", "env -u", "env -C", "timeout -s", "timeout -k",
		"xargs -I", "uv --with", "uv --project", "uv --python", "uv --extra":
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
