package wrap

import (
	"cmp"
	"maps"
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
// wrap never follows such a setting. It cannot know that the program does,
// and a project's file must not choose where a key goes.
func (p provider) otherAddress(argv []string) string {
	if name := p.addressInSettings(strings.Join(os.Environ(), "\n")); name != "" {
		return name
	}
	if name := p.addressInCode(strings.Join(argv, " ")); name != "" {
		return name + " on the command line"
	}
	named := filesNamedIn(argv)
	for _, file := range settingsFiles(named) {
		if name := p.addressInSettings(readText(file)); name != "" {
			return name + " in " + file
		}
	}
	for _, file := range named {
		if name := p.addressInCode(readText(file)); name != "" {
			return name + " in " + file
		}
	}
	if p.usualURL == proxy.AnthropicAPI {
		return anthropicProfileAddress()
	}
	return ""
}

// addressInSettings returns the name of a setting in dotenv's format that has any value but the usual address.
func (p provider) addressInSettings(text string) string {
	isAddress := regexp.MustCompile(`(?i)(?:` + p.settingNames + `)$`)
	settings := parseDotenv(text)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if isAddress.MatchString(name) && settings[name] != "" && !p.isUsual(settings[name]) {
			return name
		}
	}
	return ""
}

// addressInCode is for scripts and arguments. They also read and print names, so there a name counts only
// before a URL or "=$variable".
func (p provider) addressInCode(text string) string {
	const between, address = `(?:[\s"'\])=:,|?-]|or\b)+`, `(https?://[^\s"'}]+)`
	assignment := regexp.MustCompile(`(?i)(` + p.settingNames + `)(?:` + between + address + `|="?\$)`)
	for _, found := range assignment.FindAllStringSubmatch(text, -1) {
		if !p.isUsual(found[2]) {
			return found[1]
		}
	}
	return ""
}

func (p provider) isUsual(baseURL string) bool { return strings.TrimRight(baseURL, "/") == p.usualURL }

// filesNamedIn returns the files that a command line names, such as a script or the value of --env-file.
func filesNamedIn(argv []string) []string {
	// The rest of a long list is data, and would be slow to read.
	const most = 32
	var files []string
	for _, arg := range argv {
		words := strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(" =;", r) })
		for _, word := range append(words, arg) {
			path, _ := filepath.Abs(word)
			if len(files) < most && exists(path) && !slices.Contains(files, path) {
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
