package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
)

// opening is how many of a result's first bytes say what kind it is.
const opening = 300

// instructions finds the results that an agent obeys without quoting them. Nothing would prompt it to recall those, so no sweep cuts them.
type instructions struct {
	// prompts is all that the user has typed, before a compaction too.
	prompts string
	edited  []string
	// skillFolders are the folders from which a SKILL.md was read.
	skillFolders []string
	// latest holds the last result of each call. An earlier copy of a document is no longer the one to follow.
	latest map[string]int
}

// findInstructions needs every call to have been read.
func (p *planner) findInstructions() (*instructions, error) {
	s, found := p.Session, &instructions{latest: map[string]int{}}
	var prompts []branch.Item
	for record := range s.Entries {
		for _, block := range s.Entries[record].Blocks {
			if block.Kind == transcript.Text && block.Role == transcript.User && !block.Injected {
				prompts = append(prompts, branch.Item{Item: transcript.Item{Block: block, Record: record}})
			}
		}
	}
	texts, err := s.TextsOf(prompts)
	found.prompts = strings.Join(texts, "\n")
	for index := p.window; index < len(p.items); index++ {
		if s.CallOf(index) < 0 {
			continue
		}
		made := p.call(index)
		if made.Does(call.Edit) {
			found.edited = append(found.edited, made.Files...)
		}
		if !p.items[index].Failed && !p.isNotice(index) {
			found.latest[made.Identity] = index
		}
		for _, file := range made.Files {
			if folder, isSkill := strings.CutSuffix(slashed(file), "/SKILL.md"); isSkill && folder != "." && made.Does(call.Read) {
				found.skillFolders = append(found.skillFolders, "/"+path.Base(folder)+"/")
			}
		}
	}
	return found, err
}

// holds reports whether the result of a call holds instructions.
func (in *instructions) holds(index int, made *call.Call, result string) bool {
	switch {
	// Claude Code returns a background command's log through the same tool as a subagent's report.
	case made.Does(call.Report) && !strings.Contains(result[:min(len(result), opening)], "<task_type>local_bash<"),
		made.ReadsInstructions(in.edited), speaksForTheUser(result):
		return true
	case in.latest[made.Identity] != index:
		return false
	case made.Action == call.Fetch:
		return slices.ContainsFunc(strings.Fields(made.Text), func(word string) bool { return strings.Contains(word, "://") && in.names(strings.Trim(word, `"'`)) })
	}
	return made.Does(call.Read) && slices.ContainsFunc(made.Files, func(file string) bool {
		return isDocument(file) && (in.names(call.BaseName(file)) || isPlan(file)) || in.ofSkill(file)
	})
}

// names reports whether the user has typed a name, and not merely a longer one that holds it.
func (in *instructions) names(name string) bool {
	const partOfName = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	for rest := in.prompts; ; {
		before, after, found := strings.Cut(rest, name)
		if !found || strings.TrimRight(before, partOfName) == before && strings.TrimLeft(after, partOfName) == after {
			return found
		}
		rest = after
	}
}

// ofSkill reports whether a file belongs to a skill that the agent uses, as opposed to one that it is writing.
func (in *instructions) ofSkill(file string) bool {
	full := "/" + slashed(file)
	_, below, inSkills := strings.Cut(full, "/skills/")
	// A project may have a package named skills, so in such a folder only prose counts.
	belongs := inSkills && strings.Contains(below, "/") && (isDocument(file) || strings.Contains(full, "/.")) ||
		slices.ContainsFunc(in.skillFolders, func(folder string) bool { return strings.Contains(full, folder) })
	return belongs && !slices.Contains(in.edited, file)
}

func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }

func isDocument(file string) bool {
	return slices.Contains([]string{".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", ".adoc", ".org", ".feature", ".pdf", ".docx"}, strings.ToLower(path.Ext(file)))
}

// isPlan reports whether a document's name or folder says that it is one to carry out. The user often refers to such a file without naming it.
func isPlan(file string) bool {
	file = strings.ToLower(slashed(file))
	words := strings.FieldsFunc(path.Base(path.Dir(file))+"/"+path.Base(file), func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"plan", "plans", "spec", "specs"}, word) })
}

// speaksForTheUser reports whether a result passes on a refusal, an answer or a message. Hosts word these in their own ways.
func speaksForTheUser(result string) bool {
	start := strings.ToLower(result[:min(len(result), opening)])
	words := strings.FieldsFunc(start, func(r rune) bool { return (r < 'a' || r > 'z') && r != '\'' && r != '_' })
	for i, word := range words {
		near := words[max(0, i-3):min(len(words), i+4)]
		if (word == "user" || word == "hook" || word == "action") && slices.ContainsFunc(near, func(other string) bool { return verbsOfTheUser[other] }) {
			return true
		}
	}
	_, attached, _ := strings.Cut(result, "<system-reminder>")
	return strings.Contains(attached, "The user sent") || strings.Contains(attached, "hook additional context")
}

var verbsOfTheUser = map[string]bool{
	"declined": true, "rejected": true, "denied": true, "refused": true, "blocked": true, "doesn't": true, "cancelled": true, "canceled": true,
	"aborted": true, "interrupted": true, "dismissed": true, "said": true, "answered": true, "replied": true, "responded": true,
	"responses": true, "selected": true, "chose": true, "approved": true, "feedback": true,
}
