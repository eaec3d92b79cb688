package hosts

import (
	"cmp"
	"os"
)

func piSessions(config, folder string) []string {
	working := absolute(cmp.Or(folder, "."))
	if moved := os.Getenv("PI_CODING_AGENT_SESSION_DIR"); moved != "" {
		return []string{resolve(working, moved)}
	}
	setIn := func(dir string) string {
		return resolve(working, readJSON(under(dir, "settings.json")).Get("sessionDir").Str)
	}
	project, user, usual := setIn(under(working, ".pi")), setIn(config), under(config, "sessions")
	if folder == "" {
		return []string{project, user, usual}
	}
	return []string{cmp.Or(project, user, usual)}
}
