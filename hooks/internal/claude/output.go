package claude

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
)

// previewTag starts the preview of an output that the host has saved to a file.
const previewTag = "<persisted-output>"

// wholeOutput reads the file behind the preview of a long output. A failing command's is cut and saved nowhere.
func wholeOutput(event protocol.Event) (string, error) {
	path := event.Outputs[event.CallID]
	if path == "" {
		path = previewedFile(event.Text, sessionFolder(event.Path))
	}
	if path == "" {
		return event.Text, nil
	}
	data, err := protocol.ReadOutput(path)
	return string(data), err
}

// previewedFile returns the file that a preview names. A command can print anything, so the file must be in the
// session's own folder.
func previewedFile(text, sessionFolder string) string {
	rest, isPreview := strings.CutPrefix(text, previewTag+"\n")
	notice, _, _ := strings.Cut(rest, "\n")
	_, path, _ := strings.Cut(notice, "Full output saved to: ")
	if !isPreview || filepath.Dir(path) != filepath.Join(sessionFolder, "tool-results") {
		return ""
	}
	return path
}

// SavedOutput reads the file behind a result that is a preview. It returns nil for any other result.
func SavedOutput(session, result string) []byte {
	if !strings.HasPrefix(result, previewTag) {
		return nil
	}
	transcript := TranscriptOf(session)
	if transcript == "" {
		return nil
	}
	data, err := protocol.ReadOutput(previewedFile(result, sessionFolder(transcript)))
	if err != nil {
		// If no file is named or it has gone, the preview is all there is.
		return nil
	}
	return data
}

// TranscriptOf finds a session's transcript, in whichever project it is. It returns nothing if there is none.
func TranscriptOf(session string) string {
	for _, project := range ProjectFolders() {
		path := filepath.Join(project, session+".jsonl")
		if _, err := os.Stat(path); err == nil && filepath.Dir(path) == project {
			return path
		}
	}
	return ""
}

// ProjectFolders returns the folders that hold the host's transcripts.
func ProjectFolders() (folders []string) {
	config, err := hosts.Claude.ConfigDir()
	if err != nil {
		return nil
	}
	projects, _ := os.ReadDir(filepath.Join(config, "projects"))
	for _, project := range projects {
		folders = append(folders, filepath.Join(config, "projects", project.Name()))
	}
	return folders
}

// sessionFolder returns the folder that holds a session's saved outputs and subagents, given any of its transcripts.
func sessionFolder(transcript string) string {
	if folder := filepath.Dir(transcript); filepath.Base(folder) == "subagents" {
		return filepath.Dir(folder)
	}
	return strings.TrimSuffix(transcript, ".jsonl")
}

func agentTranscript(path, agent string) string {
	name := "agent-" + agent + ".jsonl"
	if filepath.Base(path) == name {
		return path
	}
	return filepath.Join(sessionFolder(path), "subagents", name)
}
