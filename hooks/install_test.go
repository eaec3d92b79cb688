package hooks_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/codex"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/opencode"
	"github.com/jevctx/jevctx/hooks/internal/pi"
	"github.com/jevctx/jevctx/objects/testhome"
)

const (
	claudeSettings = ".claude/settings.json"
	codexConfig    = ".codex/config.toml"
	codexHooks     = ".codex/hooks.json"
)

type files = map[string]string

// newHome makes a home that holds the files, and returns it with a setup whose paths need quoting.
func newHome(t *testing.T, existing files) (string, install.Setup) {
	t.Helper()
	home := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(variable, home)
	}
	for _, variable := range []string{"PI_CODING_AGENT_DIR", "XDG_CONFIG_HOME", "OPENCODE_CONFIG_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(variable, "")
	}
	for path, text := range existing {
		write(t, filepath.Join(home, path), text)
	}
	return home, install.Setup{Binary: filepath.Join(t.TempDir(), `it's "$my" bin`), Store: filepath.Join(t.TempDir(), "a store")}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o755))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filesIn(t *testing.T, home string) files {
	t.Helper()
	found := files{}
	check(t, fs.WalkDir(os.DirFS(home), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(home, path))
		found[path] = string(data)
		return err
	}))
	return found
}

func count(t *testing.T, change func(install.Setup, bool) ([]install.Change, error), setup install.Setup, dryRun bool) int {
	t.Helper()
	changes, err := change(setup, dryRun)
	check(t, err)
	return len(changes)
}

var usersFiles = []files{
	{},
	{claudeSettings: "", codexConfig: "", codexHooks: "{ }\n"},
	{claudeSettings: "{\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n", codexHooks: `{"hooks": {"Stop": [ ], "Other": []}}`},
	{claudeSettings: "{\"permissions\": {\n}}", codexHooks: `{"hooks":{}}`},
	{
		claudeSettings: `{"model":"opus"}`,
		codexConfig:    "# mine\nmodel = 'x' # why\n",
		codexHooks:     `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"guard"}]}]}}`,
	},
	{
		claudeSettings: "{\n  \"permissions\": {\n    \"deny\": [\"Read(.env)\"],\n    \"allow\": [\n      \"Bash(ls)\"\n    ]\n  },\n  \"n\": 1.50\n}\n",
		codexConfig:    "notes = '''\n[mcp_servers.jevctx]\n'''\n\n[mcp_servers.other]\ncommand = \"other\"\n# the end\n",
		codexHooks:     "{\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n\t\t]\n\t}\n}\n",
	},
}

var waysOfSaving = map[string]func(string) string{
	"plain":            func(text string) string { return text },
	"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"byte order mark":  func(text string) string { return "\uFEFF" + text },
	"no final newline": strings.TrimSpace,
	"blank lines":      func(text string) string { return "\n\n" + text + "\n\n" },
}

func TestInstallIsIdempotentAndUninstallRestoresEveryByte(t *testing.T) {
	for _, host := range []*install.Host{pi.Host, opencode.Host, claude.Host, codex.Host} {
		for _, original := range usersFiles {
			for way, save := range waysOfSaving {
				t.Run(host.Name+"/"+way, func(t *testing.T) {
					before := files{}
					for path, text := range original {
						before[path] = save(text)
					}
					home, setup := newHome(t, before)
					planned := count(t, host.Install, setup, true)
					if count(t, host.Uninstall, setup, false) != 0 || !maps.Equal(filesIn(t, home), before) {
						t.Fatal("a dry run, or an uninstall of nothing, changed files")
					}
					if made := count(t, host.Install, setup, false); made != planned || made == 0 {
						t.Fatalf("%d files were changed, and %d in the dry run", made, planned)
					}
					if count(t, host.Install, setup, false) != 0 || hooks.DiagnoseWith(host, setup).Installed.Grade != hooks.Good {
						t.Error("one install did not suffice")
					}
					for path, text := range filesIn(t, home) {
						if strings.Contains(before[path], "\r\n") && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
							t.Errorf("%s has mixed line endings: %q", path, text)
						}
					}

					setup.Binary += " moved"
					if hooks.DiagnoseWith(host, setup).Healthy() {
						t.Error("doctor passes an installation of another binary")
					}
					count(t, host.Install, setup, false)
					count(t, host.Uninstall, setup, false)
					if after := filesIn(t, home); !maps.Equal(after, before) {
						t.Errorf("uninstall left\n%q\nwant\n%q", after, before)
					}
				})
			}
		}
	}
}

func TestInstallGoesWhereTheHostLooks(t *testing.T) {
	for _, c := range []struct {
		host                  *install.Host
		variable, value, want string
	}{
		{pi.Host, "PI_CODING_AGENT_DIR", "~/profile", "profile/extensions/"},
		{pi.Host, "PI_CODING_AGENT_DIR", "~", "extensions/"},
		{opencode.Host, "OPENCODE_CONFIG_DIR", "HOME/team", "team/plugins/"},
		{opencode.Host, "XDG_CONFIG_HOME", "HOME/xdg", "xdg/opencode/plugins/"},
		{claude.Host, "CLAUDE_CONFIG_DIR", "HOME/work/", "work/"},
		{codex.Host, "CODEX_HOME", "HOME/link", "dotfiles/"},
	} {
		home, setup := newHome(t, files{"dotfiles/other": "x"})
		home, err := filepath.EvalSymlinks(home)
		check(t, err)
		t.Setenv("HOME", home)
		testhome.Symlink(t, "dotfiles", filepath.Join(home, "link"))
		t.Setenv(c.variable, strings.Replace(c.value, "HOME", home, 1))
		changes, err := c.host.Install(setup, true)
		check(t, err)
		for _, change := range changes {
			if !strings.HasPrefix(change.Path, filepath.Join(home, c.want)) {
				t.Errorf("with %s=%s, install writes %s", c.variable, c.value, change.Path)
			}
		}
	}
}

func TestUnparsableSettingsAreRefused(t *testing.T) {
	for path, texts := range map[string][]string{
		claudeSettings: {`{"model":`, "// mine\n{}", `[]`, `null`, `{"permissions":[]}`, `{"permissions":null}`, `{"permissions":{"allow":"Bash"}}`},
		codexHooks:     {`{"hooks":{},}`, `{"hooks":{"Stop":{}}}`, "\xff\xfe{\x00}\x00"},
		codexConfig:    {"model = ", "mcp_servers = 3", "mcp_servers = { other = { command = 'x' } }"},
	} {
		for _, text := range texts {
			home, setup := newHome(t, files{path: text})
			host := map[bool]*install.Host{true: claude.Host, false: codex.Host}[path == claudeSettings]
			if _, err := host.Install(setup, false); err == nil || !strings.Contains(err.Error(), filepath.FromSlash(path)) {
				t.Errorf("install with %q gave %v, want an error that names the file", text, err)
			}
			if after := filesIn(t, home); !maps.Equal(after, files{path: text}) {
				t.Errorf("a refused install left %q", after)
			}
		}
	}
}

// longestPath returns a path that is about as long as paths can be. Even root cannot make a temporary file beside it.
func longestPath(t *testing.T) string {
	path := t.TempDir()
	for os.Mkdir(filepath.Join(path, "deeper"), 0o700) == nil {
		path = filepath.Join(path, "deeper")
	}
	return filepath.Join(filepath.Dir(path), "x")
}

func TestAFileThatCannotBeWrittenLeavesAllAsTheyWere(t *testing.T) {
	for _, c := range []struct {
		host *install.Host
		path string
	}{{claude.Host, claudeSettings}, {codex.Host, codexHooks}, {codex.Host, codexConfig}} {
		for _, installed := range []bool{false, true} {
			home, setup := newHome(t, usersFiles[len(usersFiles)-1])
			change := c.host.Install
			if installed {
				count(t, change, setup, false)
				change = c.host.Uninstall
			}
			target := longestPath(t)
			if err := os.Rename(filepath.Join(home, c.path), target); err != nil {
				t.Skip("needs long paths:", err)
			}
			testhome.Symlink(t, target, filepath.Join(home, c.path))
			before := filesIn(t, home)
			if _, err := change(setup, false); err == nil || !maps.Equal(filesIn(t, home), before) {
				t.Errorf("%s, installed %v: got %v, and the files %q", c.path, installed, err, slices.Sorted(maps.Keys(filesIn(t, home))))
			}
			if _, err := os.Stat(filepath.Join(home, ".claude", "skills")); err == nil && !installed {
				t.Error("a folder was left")
			}
		}
	}
}

func TestCodexPassesOnWhatLocatesTheStore(t *testing.T) {
	home, setup := newHome(t, files{codexConfig: "[mcp_servers.jevctx]\ncommand = 'old'\nenv_vars = ['MINE', { name = 'B' }]\n"})
	count(t, codex.Host.Install, setup, false)
	config := filesIn(t, home)[codexConfig]
	if !strings.Contains(config, "['MINE', {name = 'B'}, ") || !strings.Contains(config, "'XDG_CONFIG_HOME', 'XDG_DATA_HOME'") {
		t.Errorf("the config is %q", config)
	}
	write(t, filepath.Join(home, codexConfig), strings.Replace(config, "'XDG_DATA_HOME', ", "", 1))
	if hooks.DiagnoseWith(codex.Host, setup).Installed.Grade != hooks.Bad {
		t.Error("doctor passes a server that would miss the store")
	}
}

func TestLaterEditsOfCodexConfigSurvive(t *testing.T) {
	home, setup := newHome(t, files{codexConfig: "model = 'x'\n"})
	count(t, codex.Host.Install, setup, false)
	const trust = "\n# approved\n[hooks.state.a]\ntrusted_hash = 'b'\n"
	write(t, filepath.Join(home, codexConfig), filesIn(t, home)[codexConfig]+"enabled_tools = [\n  'recall',\n]\n"+trust)

	setup.Binary += " moved"
	count(t, codex.Host.Install, setup, false)
	var config struct {
		Servers map[string]map[string]any `toml:"mcp_servers"`
	}
	check(t, toml.Unmarshal([]byte(filesIn(t, home)[codexConfig]), &config))
	if server := config.Servers["jevctx"]; server["command"] != setup.Binary || server["enabled_tools"] == nil {
		t.Errorf("the server is %v", server)
	}
	count(t, codex.Host.Uninstall, setup, false)
	if got := filesIn(t, home)[codexConfig]; got != "model = 'x'\n"+trust {
		t.Errorf("uninstall left %q", got)
	}
}

func TestLinkedSettingsStayLinkedAndKeepTheirMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	home, setup := newHome(t, files{"dotfiles/claude.json": "{}\n", ".claude/other": "x"})
	check(t, os.Symlink("../dotfiles/claude.json", filepath.Join(home, claudeSettings)))
	for _, change := range []func(install.Setup, bool) ([]install.Change, error){claude.Host.Install, claude.Host.Uninstall} {
		count(t, change, setup, false)
		_, err := os.Readlink(filepath.Join(home, claudeSettings))
		check(t, err)
		target, err := os.Stat(filepath.Join(home, claudeSettings))
		check(t, err)
		if text := filesIn(t, home)["dotfiles/claude.json"]; target.Mode().Perm() != 0o755 || !gjson.Valid(text) {
			t.Errorf("the linked file has mode %v and holds %q", target.Mode(), text)
		}
	}
}

func TestShellHookKeepsItsWordsAndHidesFailure(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	_, setup := newHome(t, nil)
	write(t, setup.Binary, "#!/bin/sh\nprintf '%s|' \"$@\"\nexit 2\n")
	output, err := exec.Command("sh", "-c", setup.ShellHook("codex")).Output()
	if want := "hook|codex|--store|" + setup.Store + "|"; err != nil || string(output) != want {
		t.Errorf("the hook printed %q with error %v, want %q", output, err, want)
	}
}

func TestDoctorSeesDisabledClaudePlugin(t *testing.T) {
	for _, text := range []string{`{"disableAllHooks":true}`, `{"enabledPlugins":{"jevctx@skills-dir":false}}`} {
		_, setup := newHome(t, files{claudeSettings: text})
		count(t, claude.Host.Install, setup, false)
		if d := hooks.DiagnoseWith(claude.Host, setup); d.Trusted.Grade != hooks.Bad {
			t.Errorf("with %s doctor gives %+v", text, d.Trusted)
		}
	}
}
