package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/hooks/ask/schema"
	"github.com/jevctx/jevctx/hooks/skills"
	"github.com/jevctx/jevctx/render/settings"
)

// CatalogNote is shown in place of the host's list of skills when the skills setting is search.
const CatalogNote = "Skills are not listed here. Before specialised work, call skill_search with the task; skill_load gets a skill by name."

const skillSearchSchema = `{"type":"object","required":["task"],"properties":{
"task":{"type":"string","minLength":1},
"limit":{"type":"integer","minimum":1,"maximum":5,"description":"Default 3"}}}`

const skillLoadSchema = `{"type":"object","required":["names"],"properties":{
"names":{"type":"array","minItems":1,"maxItems":5,"items":{"type":"string","minLength":1}},
"arguments":{"type":"string"}}}`

const (
	// runnersUp is how many skills are named after those that Jev chose.
	runnersUp    = 5
	summaryRunes = 400
)

// Hint returns the line to add after a prompt, or "" if hints are off or the prompt needs no skill.
// It waits at most two seconds for Jev, and releases the store.
func Hint(ctx context.Context, caller Caller, prompt string) string {
	if !skills.WantsHint(prompt) {
		return ""
	}
	defer caller.Repo.Close()
	config := caller.Settings()
	if config.Skills == settings.SkillsOff || config.Mode != settings.ModeOn {
		return ""
	}
	return caller.catalog().Hint(ctx, caller.judge(config), prompt, config.SkillFloor)
}

// UseSkillList makes the host's own list, in any form that [skills.FromList] reads, the catalog of
// the caller's host and folder. It is kept in the store, where later hooks and the MCP server find it.
func UseSkillList(caller Caller, list []byte) error {
	if bytes.Equal(caller.Repo.Store.ReadCache(caller.listName()), list) {
		return nil
	}
	if _, err := skills.FromList(list); err != nil {
		return err
	}
	return caller.Repo.Store.WriteCache(caller.listName(), list)
}

// CatalogBytes returns about how much of each request the host's list of skills took before jevctx removed it.
// It leaves out the host's markup, and so errs low.
func CatalogBytes(caller Caller) (size int) {
	listed, err := skills.FromList(caller.Repo.Store.ReadCache(caller.listName()))
	if err != nil {
		return 0
	}
	for _, skill := range listed.Offered() {
		size += len(skill.Name) + len(skill.Description)
	}
	return size
}

func (c Caller) listName() string { return "skills\n" + c.Host + "\n" + c.Folder }

func (c Caller) catalog() *skills.Catalog {
	return skills.InSession(c.Host, c.Folder, c.Repo.Store.ReadCache(c.listName()))
}

func searchSkills(ctx context.Context, caller Caller, arguments []byte) (string, error) {
	request := struct {
		Task  string
		Limit int
	}{Limit: skills.DefaultLimit}
	if err := schema.Decode(skillSearchSchema, arguments, &request); err != nil {
		return "", err
	}
	config := caller.Settings()
	ranking := caller.catalog().Search(ctx, caller.judge(config), request.Task, request.Limit+runnersUp, config.SkillFloor)

	var parts, listed []string
	hits := ranking.Winners(request.Limit, skills.Invocation{Session: caller.Session, Folder: caller.Folder})
	if rest := ranking.Hits[len(hits):]; len(hits) > 0 && hits[0].Judge == ask.ByJev {
		hits = append(hits, rest[:min(runnersUp, len(rest))]...)
	}
	for _, hit := range hits {
		if hit.Content != "" {
			parts = append(parts, skills.Loaded{Skill: hit.Skill, Content: hit.Content}.String())
		} else {
			listed = append(listed, strings.TrimSpace(fmt.Sprintf("- %s (%.2f): %.*s %s", hit.Name, hit.Score, summaryRunes, hit.Description, hit.Path)))
		}
	}
	if len(listed) > 0 {
		parts = append(parts, "Not loaded; call skill_load for any that fits:\n"+strings.Join(listed, "\n"))
	}
	if len(parts) == 0 {
		parts = append(parts, "No skill fits this task.")
	}
	if ranking.Notice != "" {
		parts = append(parts, "[jevctx: "+ranking.Notice+"]")
	}
	return strings.Join(parts, "\n\n"), nil
}

func loadSkills(_ context.Context, caller Caller, arguments []byte) (string, error) {
	var request struct {
		Names     []string
		Arguments string
	}
	if err := schema.Decode(skillLoadSchema, arguments, &request); err != nil {
		return "", err
	}
	loaded, failed := caller.catalog().Load(request.Names, skills.Invocation{Arguments: request.Arguments, Session: caller.Session, Folder: caller.Folder})
	if len(loaded) == 0 {
		return "", errors.Join(failed...)
	}
	var parts []string
	for _, skill := range loaded {
		parts = append(parts, skill.String())
	}
	for _, err := range failed {
		parts = append(parts, "[jevctx: "+err.Error()+"]")
	}
	return strings.Join(parts, "\n\n"), nil
}
