package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/hooks/skills"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/display"
)

type skillsCmd struct {
	List   skillsListCmd   `cmd:"" default:"withargs" help:"List the skills that a model may use."`
	Search skillsSearchCmd `cmd:"" help:"Find the skills that fit a task."`
	Load   skillsLoadCmd   `cmd:"" help:"Print the instructions of one to five skills."`
}

// catalogFlags say where skills come from.
type catalogFlags struct {
	Dir  []string `xor:"source" sep:"none" placeholder:"DIR" help:"Look in this folder, not in the hosts'. May be repeated."`
	Host *string  `xor:"source" enum:"pi,opencode,claude,codex" placeholder:"HOST" help:"Look only where pi, opencode, claude or codex does."`
	From string   `xor:"source" placeholder:"FILE" help:"Take a host's own list from a file, or - for stdin."`
	JSON bool     `name:"json" help:"Print JSON."`
}

// find reads the skills from where the flags say.
func (f catalogFlags) find(e *env) (*skills.Catalog, error) {
	switch {
	case len(f.Dir) > 0:
		return skills.In(f.Dir...)
	case f.From != "":
		list, err := stream.Read(f.From, e.stdin)
		if err != nil {
			return nil, fmt.Errorf("read the list of skills: %w", err)
		}
		return skills.FromList(list)
	case f.Host != nil:
		return skills.Find(*f.Host, e.folder), nil
	}
	return skills.Find("", e.folder), nil
}

// catalog finds the skills, and warns of each that is broken.
func (f catalogFlags) catalog(e *env) (*skills.Catalog, error) {
	catalog, err := f.find(e)
	if err != nil {
		return nil, err
	}
	for _, problem := range catalog.Problems {
		e.complain("warning", fmt.Errorf("skipped %w", problem))
	}
	if catalog.Len() == 0 {
		advice := "a skill is a folder with a SKILL.md, as in .agents/skills/NAME; --dir names another place"
		e.complain("warning", hint.With(errors.New("found no skills"), advice))
	}
	return catalog, nil
}

type skillsListCmd struct {
	Flags catalogFlags `embed:""`
	All   bool         `help:"Include skills that are closed to models."`
}

func (*skillsListCmd) Help() string {
	return `Looks where Pi, OpenCode, Claude Code and Codex keep skills, for this project and for you.

Examples:

  jevctx skills list
  jevctx skills list --host claude --all --json`
}

func (c *skillsListCmd) Run(e *env) error {
	catalog, err := c.Flags.catalog(e)
	if err != nil {
		return err
	}
	listed := catalog.Offered()
	if c.All {
		listed = catalog.All()
	}
	if c.Flags.JSON {
		return e.printJSON(orEmpty(listed))
	}
	rows := make([][]string, len(listed))
	for i, skill := range listed {
		state := ""
		if skill.Closed {
			state = "closed"
		}
		rows[i] = []string{skill.Name, state, skill.Description}
	}
	return e.page(func(w io.Writer) error {
		printTable(w, []column{{paint: e.out.bold}, {paint: e.out.yellow}, {flexible: true}}, rows)
		return nil
	})
}

type skillsSearchCmd struct {
	Task  []string     `arg:"" help:"What you want to do."`
	Flags catalogFlags `embed:""`
	Limit int          `short:"n" default:"3" placeholder:"N" help:"The most skills to print (3)."`
	Judge string       `group:"Settings" placeholder:"JUDGE" help:"local or jev."`
	Floor string       `group:"Settings" name:"skill-floor" placeholder:"SCORE" help:"Lowest Jev score, from 0 to 2, that qualifies."`
}

func (*skillsSearchCmd) Help() string {
	return `With Jev, every skill is scored from 0 to 2 and the winners are printed in full. Otherwise skills are ranked by the words that they share with the task.

Examples:

  jevctx skills search "fill in this PDF form"
  jevctx skills search --dir ./skills --limit 5 --json "the build is slow"`
}

func (c *skillsSearchCmd) Run(ctx context.Context, e *env) error {
	task := strings.Join(c.Task, " ")
	switch {
	case strings.TrimSpace(task) == "":
		return errors.New("the task is empty")
	case c.Limit < 1:
		return errors.New("--limit must be at least 1")
	}
	judge, config, err := e.askJudge(map[string]string{"judge": c.Judge, "skill-floor": c.Floor})
	if err != nil {
		return err
	}
	catalog, err := c.Flags.catalog(e)
	if err != nil {
		return err
	}
	ranking := catalog.Search(ctx, judge, task, c.Limit, config.SkillFloor)
	if len(ranking.Hits) == 0 {
		e.say("none of %s fits", display.Counted(len(catalog.Offered()), "skill"))
	}
	if ranking.Notice != "" {
		defer e.say("%s", ranking.Notice)
	}
	winners := ranking.Winners(c.Limit, skills.Invocation{Folder: e.folder})
	if c.Flags.JSON {
		return e.printJSON(orEmpty(winners))
	}
	return e.page(func(w io.Writer) error { return printWinners(w, e.out, winners) })
}

func printWinners(w io.Writer, colour palette, winners []skills.Hit) error {
	rows := make([][]string, len(winners))
	var contents strings.Builder
	for i, hit := range winners {
		rows[i] = []string{fmt.Sprintf("%.2f", hit.Score), hit.Name, hit.Description}
		if hit.Content != "" {
			fmt.Fprintf(&contents, "\n%s\n", skills.Loaded{Skill: hit.Skill, Content: hit.Content})
		}
	}
	printTable(w, []column{{right: true, paint: colour.green}, {paint: colour.bold}, {flexible: true}}, rows)
	_, err := io.WriteString(w, display.Inert(contents.String()))
	return err
}

type skillsLoadCmd struct {
	Names     []string     `arg:"" name:"name" help:"A skill's name, in any case and with any separators."`
	Arguments string       `placeholder:"TEXT" help:"What you would type after the skill's name."`
	Flags     catalogFlags `embed:""`
}

func (*skillsLoadCmd) Help() string {
	return `A name that fails blocks no other, but makes the exit status 1.

Example:

  jevctx skills load pdf code-review`
}

func (c *skillsLoadCmd) Run(e *env) error {
	catalog, err := c.Flags.catalog(e)
	if err != nil {
		return err
	}
	loaded, failed := catalog.Load(c.Names, skills.Invocation{Arguments: c.Arguments, Folder: e.folder})
	if c.Flags.JSON {
		err = e.printJSON(orEmpty(loaded))
	} else {
		err = e.verbatim(func(w io.Writer) error {
			for _, skill := range loaded {
				if _, err := fmt.Fprintln(w, skill); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return errors.Join(append(failed, err)...)
}
