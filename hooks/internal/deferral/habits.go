package deferral

import (
	"bufio"
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/claude"
)

// habits are what the user's latest sessions show, in all projects.
type habits struct {
	sessions int
	called   map[string]bool
	sizes    Sizes
}

func readHabits() habits {
	h := habits{called: map[string]bool{}, sizes: Sizes{}}
	for _, path := range latestTranscripts() {
		session := readTranscript(path)
		if !session.hasReply {
			continue
		}
		maps.Copy(h.called, session.called)
		for _, subagent := range transcriptsIn(filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")) {
			maps.Copy(h.called, readTranscript(subagent.path).called)
		}
		// The sizes of a newer session stand.
		maps.Copy(session.sizes, h.sizes)
		h.sizes = session.sizes
		h.sessions++
		if h.sessions == sessionsSeen {
			break
		}
	}
	return h
}

type transcriptFile struct {
	path     string
	modified time.Time
}

// latestTranscripts lists the main conversations' files, the newest first.
func latestTranscripts() (paths []string) {
	var files []transcriptFile
	for _, project := range claude.ProjectFolders() {
		files = append(files, transcriptsIn(project)...)
	}
	slices.SortFunc(files, func(a, b transcriptFile) int { return b.modified.Compare(a.modified) })
	for _, file := range files {
		// Older versions keep subagents beside their sessions.
		if !strings.HasPrefix(filepath.Base(file.path), "agent-") {
			paths = append(paths, file.path)
		}
	}
	return paths
}

func transcriptsIn(folder string) (files []transcriptFile) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".jsonl" {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		// Opening a pipe could wait for ever.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, transcriptFile{path, info.ModTime()})
		}
	}
	return files
}

// toolUse is what one transcript says about tools.
type toolUse struct {
	hasReply bool
	called   map[string]bool
	// deferred are behind the tool search, whoever put them there. loaded have been fetched from it.
	deferred, loaded map[string]bool
	// sizes are of the tools that were listed whole. Only recent versions record their definitions.
	sizes Sizes
}

// readTranscript reads as much of a file as it can. One that is missing has no reply.
func readTranscript(path string) toolUse {
	const longestRow = 256 << 20
	use := toolUse{called: map[string]bool{}, deferred: map[string]bool{}, loaded: map[string]bool{}, sizes: Sizes{}}
	file, err := os.Open(path)
	if err != nil {
		return use
	}
	defer file.Close()
	rows := bufio.NewScanner(file)
	rows.Buffer(make([]byte, 1<<20), longestRow)
	for rows.Scan() {
		use.add(rows.Bytes())
	}
	return use
}

// add takes in one row. Most of a transcript is results, so a row is parsed only if it has a word that matters.
func (u *toolUse) add(row []byte) {
	has := func(word string) bool { return bytes.Contains(row, []byte(word)) }
	get := func(path string) gjson.Result { return gjson.GetBytes(row, path) }
	switch {
	case has(`"assistant"`) && get("type").Str == "assistant":
		u.hasReply = true
		addNames(u.called, get(`message.content.#(type=="tool_use")#.name`))
	case has(`"deferred_tools_delta"`):
		addNames(u.deferred, get("attachment.addedNames"))
	case has(`"tool_reference"`):
		addNames(u.loaded, get(`message.content.#.content.#.tool_name|@flatten`))
	// With no search, the list also holds the tools that the host would defer itself.
	case has(`"api-request-shape"`) && get(`shape.tools.#(name=="ToolSearch")`).Exists():
		for _, tool := range get("shape.tools").Array() {
			if !tool.Get("defer_loading").Bool() {
				u.sizes[tool.Get("name").Str] = branch.EstimateTokens(tool.Raw)
			}
		}
	}
}

func addNames(set map[string]bool, names gjson.Result) {
	for _, name := range names.Array() {
		set[name.Str] = true
	}
}
