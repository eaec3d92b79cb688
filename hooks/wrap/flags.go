package wrap

import (
	"iter"
	"strings"
)

// A flag is an option on an agent's command line.
type flag struct {
	name string
	// value is what the flag's value would be, if it takes one: the text joined to it, or else the next argument.
	value string
	// start is the flag's index, and end that of the argument which follows the value.
	start, end int
}

// flagsIn yields the flags that come before "--". It knows -xVALUE, -x=VALUE, --name=VALUE and NAME VALUE.
func flagsIn(args []string) iter.Seq[flag] {
	return func(yield func(flag) bool) {
		for i, arg := range args {
			if arg == "--" {
				return
			}
			if !strings.HasPrefix(arg, "-") {
				continue
			}
			name, value, joined := strings.Cut(arg, "=")
			if len(arg) > 2 && arg[1] != '-' {
				name = arg[:2]
				value = strings.TrimPrefix(arg[2:], "=")
				joined = true
			}
			found := flag{name: name, value: value, start: i, end: i + 1}
			if !joined && found.end < len(args) {
				found.value = args[found.end]
				found.end++
			}
			if !yield(found) {
				return
			}
		}
	}
}
