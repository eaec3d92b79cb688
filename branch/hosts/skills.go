package hosts

import (
	"path/filepath"
	"slices"
)

// A Layout says which files of a folder are skills.
type Layout uint8

// The layouts. Each takes a folder that itself holds a SKILL.md for one skill.
const (
	// Nested is each folder with a SKILL.md, at any depth.
	Nested Layout = iota
	// Loose is Nested, and each Markdown file at the top that has a description.
	Loose
	// Flat is each folder with a SKILL.md, one level down. The skill goes by the folder's name.
	Flat
	// Commands is each Markdown file, at any depth. The skill goes by its path, as in "git:commit".
	Commands
)

// A SkillSource is a folder of skills, or a single file.
type SkillSource struct {
	Path   string
	Layout Layout
	// InProject says that the project brought the source, and not the user.
	InProject bool
	// Plugin, if set, qualifies the names of the skills, as in "plugin:skill".
	Plugin string
	// Variables are those that the host fills in as ${NAME} when it loads one of the skills.
	Variables map[string]string
	// Disabled, if set, reports whether the user has turned off the skill at a path. Another of its name then stands in.
	Disabled func(path string) bool
}

// A Permission says whether a model may load a skill.
type Permission uint8

// The permissions, from the loosest.
const (
	Allow Permission = iota
	Ask
	Deny
)

// Skills says where a host finds skills, and which of them a model may load.
type Skills struct {
	// Sources are in the host's order of precedence.
	Sources []SkillSource
	// Permission applies the user's rules to one name of a skill.
	Permission func(name string) Permission
	// PluginIn, if set, returns further sources for a folder that lies in a source and is no skill.
	PluginIn func(folder string) []SkillSource
}

// Skills reads the host's settings for a session in a working folder.
func (h *Host) Skills(folder string) Skills {
	skills := h.skills(h.configDir(), projectFolders(folder))
	skills.Sources = slices.DeleteFunc(skills.Sources, func(source SkillSource) bool { return source.Path == "" })
	return skills
}

// projectFolders returns a folder and its parents up to the root of its repository.
// Outside a repository it is the folder alone, since a parent such as /tmp is anyone's to write.
func projectFolders(folder string) []string {
	folder = absolute(filepath.Clean(folder))
	home := inHome()
	var folders []string
	for at := folder; at != home && !slices.Contains(folders, at); at = filepath.Dir(at) {
		folders = append(folders, at)
		if exists(filepath.Join(at, ".git")) {
			return folders
		}
	}
	return []string{folder}
}

// inProject returns a source below each folder of a project, nearest first. The user's home is no project.
func inProject(project []string, layout Layout, names ...string) (sources []SkillSource) {
	for _, folder := range project {
		if folder != inHome() {
			sources = append(sources, SkillSource{Path: under(folder, names...), Layout: layout, InProject: true})
		}
	}
	return sources
}

// setDisabled gives sources their test of whether a skill is turned off.
func setDisabled(sources []SkillSource, disabled func(path string) bool) {
	for i := range sources {
		sources[i].Disabled = disabled
	}
}

// inPlugin returns a path from a plugin's manifest, or "" if it leads out of the plugin.
func inPlugin(root, path string) string {
	if !filepath.IsLocal(path) {
		return ""
	}
	return under(root, path)
}
