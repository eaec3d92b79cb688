package hosts

import (
	"cmp"
	"os"
	"runtime"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/jevctx/jevctx/objects/bom"
)

// readSettings returns a settings file as UTF-8, or nothing: the host itself reports a file that it cannot read.
func readSettings(path string) []byte {
	const limit = 16 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	data, _ := os.ReadFile(path)
	return bom.Decode(data)
}

// readJSON allows comments and trailing commas, as OpenCode does.
func readJSON(path string) gjson.Result { return gjson.ParseBytes(pretty.Spec(readSettings(path))) }

// texts returns the strings of a setting that is one string or a list.
func texts(setting gjson.Result) (list []string) {
	for _, item := range setting.Array() {
		if item.Type == gjson.String {
			list = append(list, item.Str)
		}
	}
	return list
}

// inProgramData returns a path in the folder that Windows has for all users' settings.
func inProgramData(names ...string) string {
	return under(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), names...)
}

// forSystem picks the folder in which an administrator keeps settings for every user.
func forSystem(linux, mac, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return mac
	case "windows":
		return windows
	}
	return linux
}
