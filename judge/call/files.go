package call

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

func showsWholeFile(program string, arguments []string) bool {
	if program == "get-content" {
		return !slices.Contains(arguments, "-TotalCount") && !slices.Contains(arguments, "-Tail")
	}
	return program == "cat" || program == "nl"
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
	tailsLines := program == "tail" && !slices.Contains(arguments, "-c")
	printsRanges := program == "sed" && slices.Contains(arguments, "-n")
	first := 0
	for _, argument := range arguments {
		switch {
		case tailsLines && strings.HasPrefix(strings.TrimPrefix(argument, "-n"), "+"):
			first = number(strings.TrimLeft(argument, "-n+"))
		case printsRanges && strings.HasSuffix(argument, "p") && !isFile(argument):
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
	startsWithLetter := len(extension) > 1 && extension[1] >= 'a' && extension[1] <= 'z'
	if startsWithLetter && len(extension) <= 10 {
		return !strings.ContainsAny(name, "{$") && !strings.ContainsAny(word, "*|=\n") && !strings.Contains(name, "..")
	}
	return slices.Contains([]string{"Makefile", "Dockerfile", "Gemfile", "justfile", "README", "LICENSE"}, name)
}
