package hosts

import (
	"cmp"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
	"github.com/tidwall/pretty"
)

func openCodeSkills(config string, project []string) Skills {
	settings := openCodeSettings(config, project)
	var sources []SkillSource
	for _, file := range slices.Backward(settings) {
		// V1 has an object where V2 has a list. Skills that are fetched from a URL are left to OpenCode.
		for _, path := range slices.Backward(append(texts(file.Get("skills")), texts(file.Get("skills.paths"))...)) {
			if !strings.Contains(path, "://") {
				sources = append(sources, SkillSource{Path: resolve(project[0], path), Layout: Loose})
			}
		}
	}
	for _, name := range []string{"skills", "skill"} {
		sources = append(sources, inProject(project, Loose, ".opencode", name)...)
	}
	for _, name := range []string{"skills", "skill"} {
		sources = append(sources, SkillSource{Path: under(config, name), Layout: Loose})
	}
	shared := []string{".agents", ".claude"}
	switch {
	case isSet("OPENCODE_DISABLE_EXTERNAL_SKILLS"):
		shared = nil
	case isSet("OPENCODE_DISABLE_CLAUDE_CODE"), isSet("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"):
		shared = shared[:1]
	}
	for _, name := range shared {
		sources = append(sources, inProject(project, Nested, name, "skills")...)
		sources = append(sources, SkillSource{Path: inHome(name, "skills")})
	}
	return Skills{Sources: sources, Permission: openCodePermission(settings)}
}

func isSet(variable string) bool {
	return slices.Contains([]string{"1", "true"}, strings.ToLower(os.Getenv(variable)))
}

// openCodeSettings returns OpenCode's settings, each overriding those before it.
func openCodeSettings(config string, project []string) (settings []gjson.Result) {
	add := func(folders ...string) {
		for _, folder := range folders {
			settings = append(settings, readJSON(under(folder, "opencode.json")))
			settings = append(settings, readJSON(under(folder, "opencode.jsonc")))
		}
	}
	// V1 reads the usual folder as well as the one that OPENCODE_CONFIG_DIR names.
	settings = append(settings, readJSON(under(defaultOpenCodeConfig(), "config.json")))
	add(defaultOpenCodeConfig(), config)
	settings = append(settings, readJSON(os.Getenv("OPENCODE_CONFIG")))
	for _, folder := range slices.Backward(project) {
		add(folder, under(folder, ".opencode"))
	}
	settings = append(settings, gjson.ParseBytes(pretty.Spec([]byte(os.Getenv("OPENCODE_CONFIG_CONTENT")))))
	add(forSystem("/etc/opencode", "/Library/Application Support/opencode", inProgramData("opencode")))
	if rules := os.Getenv("OPENCODE_PERMISSION"); gjson.Valid(rules) {
		settings = append(settings, gjson.Parse(`{"permission":`+rules+`}`))
	}
	return settings
}

// openCodePermission reads the rules of V1 and V2. The last that matches decides.
func openCodePermission(settings []gjson.Result) func(string) Permission {
	type rule struct {
		pattern    string
		permission Permission
	}
	var rules []rule
	add := func(action, pattern, effect string) {
		if !wildcardMatch(action, "skill") {
			return
		}
		permission := Allow
		switch {
		case effect == "deny":
			permission = Deny
		// A rule that asks before every tool asks before jevctx's too, so only one for skills counts.
		case effect == "ask" && action == "skill":
			permission = Ask
		}
		rules = append(rules, rule{pattern, permission})
	}
	for _, file := range settings {
		if file.Get("tools.skill").Type == gjson.False {
			add("skill", "*", "deny")
		}
		for action, byName := range members(file.Get("permission")) {
			for pattern, effect := range members(byName) {
				add(action, pattern, effect.Str)
			}
		}
		for _, entry := range file.Get("permissions").Array() {
			add(entry.Get("action").Str, entry.Get("resource").Str, entry.Get("effect").Str)
		}
	}
	return func(name string) Permission {
		for _, rule := range slices.Backward(rules) {
			if wildcardMatch(rule.pattern, name) {
				return rule.permission
			}
		}
		return Allow
	}
}

// members yields an object's members in order. Any other value stands for an object that has it under "*".
func members(value gjson.Result) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		value.ForEach(func(key, member gjson.Result) bool {
			if !value.IsObject() {
				key.Str = "*"
			}
			return yield(key.Str, member)
		})
	}
}

// wildcardMatch knows * and ?. A project can write the pattern, so the work is bounded.
func wildcardMatch(pattern, name string) bool {
	matched, _ := match.MatchLimit(name, pattern, 1000)
	return matched
}

func defaultOpenCodeConfig() string {
	return under(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config")), "opencode")
}
