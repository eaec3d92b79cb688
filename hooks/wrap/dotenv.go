package wrap

import (
	"os"
	"regexp"
	"strings"

	"github.com/jevctx/jevctx/objects/bom"
)

// parseDotenv reads the lines of the form NAME=VALUE or NAME: VALUE, as Node's dotenv does. It expands nothing.
func parseDotenv(text string) map[string]string {
	line := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"(.*?)"|'(.*?)'|([^#\n]*))`)
	values := map[string]string{}
	for _, found := range line.FindAllStringSubmatch(text, -1) {
		doubleQuoted, singleQuoted, bare := found[2], found[3], found[4]
		values[found[1]] = strings.TrimSpace(doubleQuoted + singleQuoted + bare)
	}
	return values
}

// readText returns nothing for what is no small file. A read from a pipe would take the text from the program.
func readText(path string) string {
	const largest = 1 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(bom.Decode(text))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
