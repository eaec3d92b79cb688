package wrap

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/hooks/proxy"
)

// otherAddress names a setting that may point the command somewhere other than the provider's usual address,
// as in "OPENAI_API_BASE in /work/.env". It returns "" if it finds none.
//
// wrap never follows such a setting. It cannot know that the program does, and a project's file must not choose where a key goes.
func (p provider) otherAddress(argv []string) string {
	// A setting is NAME=VALUE or NAME: VALUE, at the start of a line.
	setting := regexp.MustCompile(`(?im)^\x{FEFF}?[ \t]*(?:export[ \t]+)?(\w*(?:` + p.settingNames + `))[ \t]*[=:][ \t]*["']?([^\s"'#]+)`)
	// In code and arguments a name is also read or printed, so there it counts only before a URL or "=$variable".
	inCode := regexp.MustCompile(`(?i)(` + p.settingNames + `)(?:(?:[\s"'\])=:,|?-]|or\b)+(https?://[^\s"'}]+)|="?\$)`)
	find := func(pattern *regexp.Regexp, text string) string {
		for _, found := range pattern.FindAllStringSubmatch(text, -1) {
			if strings.TrimRight(found[2], "/") != p.usualURL {
				return found[1]
			}
		}
		return ""
	}

	if name := find(setting, strings.Join(os.Environ(), "\n")); name != "" {
		return name
	}
	if name := find(inCode, strings.Join(argv, " ")); name != "" {
		return name + " on the command line"
	}
	named := filesNamedIn(argv)
	for _, file := range settingsFiles(named) {
		if name := find(setting, readText(file)); name != "" {
			return name + " in " + file
		}
	}
	for _, file := range named {
		if name := find(inCode, readText(file)); name != "" {
			return name + " in " + file
		}
	}
	if p.usualURL == proxy.AnthropicAPI {
		return anthropicProfileAddress()
	}
	return ""
}

// filesNamedIn returns the files that a command line names, such as a script or the value of --env-file.
func filesNamedIn(argv []string) []string {
	var files []string
	for _, arg := range argv {
		words := strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(" =;", r) })
		for _, word := range append(words, arg) {
			path, _ := filepath.Abs(word)
			if _, err := os.Stat(path); err == nil && !slices.Contains(files, path) {
				files = append(files, path)
			}
		}
	}
	return files
}

// settingsFiles returns the files from which programs commonly take a variable that the environment lacks.
// dotenv libraries look in the working directory or beside the script, and then upward.
func settingsFiles(named []string) []string {
	home, _ := os.UserHomeDir()
	working, _ := os.Getwd()
	files := []string{filepath.Join(home, ".config", "goose", "config.yaml"), filepath.Join(home, ".qwen", ".env")}
	visited := map[string]bool{}
	for _, folder := range append([]string{working, home}, named...) {
		for ; !visited[folder]; folder = filepath.Dir(folder) {
			visited[folder] = true
			entries, _ := os.ReadDir(folder)
			for _, entry := range entries {
				if holdsSettings(entry.Name()) {
					files = append(files, filepath.Join(folder, entry.Name()))
				}
			}
		}
	}
	return files
}

func holdsSettings(name string) bool {
	if slices.Contains([]string{".example", ".sample", ".template"}, filepath.Ext(name)) {
		return false
	}
	return strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == ".aider.conf.yml"
}

// readText returns nothing for what is no small file. A read from a pipe would take the text from the program.
func readText(path string) string {
	const largest = 1 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}

// anthropicProfileAddress looks at the profiles of Anthropic's SDKs, whose base_url the variable outranks.
// A program can pick any of them.
func anthropicProfileAddress() string {
	home, _ := os.UserHomeDir()
	folder := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "anthropic")
	if runtime.GOOS == "windows" {
		folder = filepath.Join(getenv("APPDATA"), "Anthropic")
	}
	folder = filepath.Join(cmp.Or(getenv("ANTHROPIC_CONFIG_DIR"), folder), "configs")
	profiles, _ := os.ReadDir(folder)
	for _, profile := range profiles {
		path := filepath.Join(folder, profile.Name())
		baseURL := strings.TrimRight(gjson.Get(readText(path), "base_url").Str, "/")
		if baseURL != "" && baseURL != proxy.AnthropicAPI {
			return "base_url in " + path
		}
	}
	return ""
}
