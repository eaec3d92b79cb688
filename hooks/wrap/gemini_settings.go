package wrap

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// A geminiLayout says where Gemini CLI, or its fork Qwen Code, keeps its settings.
type geminiLayout struct {
	// folder is in each project, and userFolder is the user's own.
	folder, userFolder string
	// systemName names the administrator's folder, and macName does so on macOS.
	systemName, macName string
	// prefix starts the names of the agent's variables.
	prefix string
	// checksTrust says that by default a project's files count only once the user trusts its folder.
	checksTrust bool
}

// geminiSettings are the settings of such an agent in the working directory.
type geminiSettings struct {
	// layers are the settings files, of which the first to have a value wins.
	layers []gjson.Result
	// trusted says that the agent is known to trust the working directory.
	trusted bool
	// dotenvs are the files that fill in variables which the environment lacks, in the same order.
	dotenvs []string
}

func (g geminiLayout) read(trustIsGranted bool) geminiSettings {
	systemFile := cmp.Or(getenv(g.prefix+"SYSTEM_SETTINGS_PATH"), filepath.Join(g.systemFolder(), "settings.json"))
	defaultsFile := filepath.Join(filepath.Dir(systemFile), "system-defaults.json")
	s := geminiSettings{layers: []gjson.Result{
		readJSON(systemFile),
		readJSON(filepath.Join(g.userFolder, "settings.json")),
		readJSON(cmp.Or(getenv(g.prefix+"SYSTEM_DEFAULTS_PATH"), defaultsFile)),
	}}
	checksTrust := g.checksTrust
	if setting := s.get("security.folderTrust.enabled"); setting.Exists() {
		checksTrust = setting.Bool()
	}
	s.trusted = trustIsGranted || !checksTrust || g.listsAsTrusted()
	if s.trusted {
		s.layers = slices.Insert(s.layers, 1, readJSON(filepath.Join(g.folder, "settings.json")))
	}
	return s
}

func (g geminiLayout) systemFolder() string {
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join("/Library/Application Support", g.macName)
	case "windows":
		return filepath.Join(`C:\ProgramData`, g.systemName)
	default:
		return filepath.Join("/etc", g.systemName)
	}
}

// listsAsTrusted applies the longest rule of trustedFolders.json that covers the working directory.
func (g geminiLayout) listsAsTrusted() bool {
	file := cmp.Or(getenv(g.prefix+"TRUSTED_FOLDERS_PATH"), filepath.Join(g.userFolder, "trustedFolders.json"))
	var longest, level string
	for rule, value := range readJSON(file).Map() {
		covered := rule
		if value.Str == "TRUST_PARENT" {
			covered = filepath.Dir(rule)
		}
		covered, _ = filepath.EvalSymlinks(covered)
		if len(rule) > len(longest) && slices.Contains(workingAndAbove(), covered) {
			longest = rule
			level = value.Str
		}
	}
	return strings.HasPrefix(level, "TRUST_")
}

// dotenvCandidates lists where the agent looks for a .env file, from the working directory upward.
func (g geminiLayout) dotenvCandidates() []string {
	var files []string
	for _, folder := range workingAndAbove() {
		files = append(files, filepath.Join(folder, g.folder, ".env"), filepath.Join(folder, ".env"))
	}
	return files
}

func workingAndAbove() []string {
	folder, _ := os.Getwd()
	folder, _ = filepath.EvalSymlinks(folder)
	var folders []string
	for ; !slices.Contains(folders, folder); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

// firstThatExists returns a list of at most one file.
func firstThatExists(files []string) []string {
	if i := slices.IndexFunc(files, exists); i >= 0 {
		return []string{files[i]}
	}
	return nil
}

// readJSON allows comments. The agent itself reports a file that is broken.
func readJSON(path string) gjson.Result {
	return gjson.ParseBytes(pretty.Spec([]byte(readText(path))))
}

func (s geminiSettings) get(path string) gjson.Result {
	for _, layer := range s.layers {
		if value := layer.Get(path); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// variable returns a variable as the agent would see it in a trusted folder, and the file that sets it, if one does.
func (s geminiSettings) variable(name string) (value, file string) {
	if value := getenv(name); value != "" {
		return value, ""
	}
	for _, file := range s.dotenvs {
		if value := parseDotenv(readText(file))[name]; value != "" {
			return value, file
		}
	}
	return "", ""
}

func (s geminiSettings) value(name string) string {
	value, _ := s.variable(name)
	return value
}

// baseURL returns the value of a variable that holds one. It is not known if a file sets it and the folder is not
// trusted, since the user may grant trust while the agent runs.
func (s geminiSettings) baseURL(l *launch, name string) (value string, known bool) {
	value, file := s.variable(name)
	if file != "" && !s.trusted {
		l.mayBypass(name + " is set in " + file + ", and this folder is not trusted yet; export the variable instead")
		return "", false
	}
	return value, true
}

var errSandbox = errors.New("a sandbox has a network of its own, from which the proxy cannot be reached")

// usesSandbox reports whether the agent would start itself again in a container.
func (s geminiSettings) usesSandbox(l *launch, variable string) bool {
	setting := s.get("tools.sandbox")
	if setting.IsObject() {
		setting = setting.Get("enabled")
	}
	choice := setting.String()
	if _, found := l.flag("-s", "--sandbox"); found {
		choice = "true"
	}
	choice = strings.ToLower(cmp.Or(s.value(variable), choice))
	// macOS's own sandbox is the default there, and shares the machine's network.
	isSeatbelt := runtime.GOOS == "darwin" && slices.Contains([]string{"1", "true", "sandbox-exec"}, choice)
	isInside := getenv("SANDBOX") != ""
	return !slices.Contains([]string{"", "0", "false"}, choice) && !isSeatbelt && !isInside
}
