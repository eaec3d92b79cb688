package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
)

// instructions finds the results that an agent obeys without quoting them, which no sweep may cut.
// Package call knows most of them by themselves. This adds what only the whole session shows.
type instructions struct {
	// prompts is all that the user has typed, before a compaction too.
	prompts string
	// skillFolders are the folders from which a SKILL.md was read.
	skillFolders []string
	// replaced marks the results whose call was made again. An earlier copy of a document is no longer the one to follow.
	replaced map[int]bool
}

// findInstructions needs every call in the window to have been read.
func (p *planner) findInstructions() (*instructions, error) {
	prompts, err := promptsOf(p.Session)
	if err != nil {
		return nil, fmt.Errorf("read the user's prompts: %w", err)
	}
	found := &instructions{prompts: prompts, replaced: map[int]bool{}}
	latest := map[string]int{}
	for index := p.window; index < len(p.items); index++ {
		if p.Session.CallOf(index) < 0 || p.items[index].Failed {
			continue
		}
		made := p.call(index)
		// A much shorter answer is no new copy. It may only say that nothing has changed.
		earlier, repeats := latest[made.Identity]
		if !repeats || 2*p.items[index].Tokens >= p.items[earlier].Tokens {
			found.replaced[earlier] = repeats
			latest[made.Identity] = index
		}
		for _, file := range made.Files {
			folder, isSkill := strings.CutSuffix(slashed(file), "/SKILL.md")
			if isSkill && folder != "." && made.Does(call.Read) {
				found.skillFolders = append(found.skillFolders, "/"+path.Base(folder)+"/")
			}
		}
	}
	return found, nil
}

func promptsOf(s *branch.Session) (string, error) {
	var prompts []branch.Item
	for record := range s.Entries {
		for _, block := range s.Entries[record].Blocks {
			if block.Kind == transcript.Text && block.Role == transcript.User && !block.Injected {
				prompts = append(prompts, branch.Item{Item: transcript.Item{Block: block, Record: record}})
			}
		}
	}
	texts, err := s.TextsOf(prompts)
	return strings.Join(texts, "\n"), err
}

// holds reports whether the result of a call holds instructions.
func (in *instructions) holds(index int, made *call.Call, result string) bool {
	switch {
	case made.IsMessage(result):
		return true
	case in.replaced[index]:
		return false
	case made.Action == call.Fetch && slices.ContainsFunc(strings.Fields(made.Text), in.namesAddress):
		return true
	case made.Does(call.Read) && slices.ContainsFunc(made.Files, in.followsFile):
		return true
	// A script may hold the skill's folder in a variable.
	case made.Does(call.Read) && strings.Contains(made.Command, "/skills/") && slices.ContainsFunc(made.Files, call.IsDocument):
		return true
	}
	return made.Instructs(result)
}

func (in *instructions) namesAddress(word string) bool {
	return strings.Contains(word, "://") && in.names(strings.Trim(word, `"'`))
}

// followsFile reports whether a file is a document that the user named, or belongs to a skill that the agent uses.
func (in *instructions) followsFile(file string) bool {
	if call.IsDocument(file) && in.names(call.BaseName(file)) {
		return true
	}
	full := "/" + slashed(file)
	_, below, _ := strings.Cut(full, "/skills/")
	// A project may have a package named skills, so outside a hidden folder only prose counts.
	if strings.Contains(below, "/") && (call.IsDocument(file) || strings.Contains(full, "/.")) {
		return true
	}
	return slices.ContainsFunc(in.skillFolders, func(folder string) bool { return strings.Contains(full, folder) })
}

// names reports whether the user has typed a name, and not merely a longer one that holds it.
func (in *instructions) names(name string) bool {
	const partOfName = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	for rest := in.prompts; ; {
		before, after, found := strings.Cut(rest, name)
		if !found {
			return false
		}
		if strings.TrimRight(before, partOfName) == before && strings.TrimLeft(after, partOfName) == after {
			return true
		}
		rest = after
	}
}

func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }
