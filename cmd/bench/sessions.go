package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript/sample"
)

// A session is a transcript's file and a store that it is imported into, as the branch "s".
type session struct {
	*bench
	file, store string
	// unwritten are the lines that later turns add.
	unwritten [][]byte
}

const turnLines = 2

// newSession writes a transcript but for so many turns.
func (b *bench) newSession(lines [][]byte, turnsLeft int) *session {
	written := len(lines) - turnsLeft*turnLines
	if written < 10 {
		b.check(errors.New("the session is too short"))
	}
	return &session{b, b.file("session.jsonl", bytes.Join(lines[:written], nil)), b.path("store"), lines[written:]}
}

func (s *session) addTurn() {
	file, err := os.OpenFile(s.file, os.O_WRONLY|os.O_APPEND, 0)
	s.check(err)
	_, err = file.Write(bytes.Join(s.unwritten[:turnLines], nil))
	s.check(errors.Join(err, file.Close()))
	s.unwritten = s.unwritten[turnLines:]
}

func (s *session) command(args ...string) job { return s.jevctx(s.store, args...) }
func (s *session) importing() job             { return s.command("import", s.file, "--branch", "s") }
func (s *session) empty()                     { s.check(os.RemoveAll(s.store)) }

func (s *session) imported() *session {
	s.run(s.importing())
	return s
}

// restoring makes a job start from the store as it is now, every time.
func (s *session) restoring(j job) job {
	saved := s.path("saved")
	s.check(os.CopyFS(saved, os.DirFS(s.store)))
	return j.after(func() {
		s.empty()
		s.check(os.CopyFS(s.store, os.DirFS(saved)))
		// Otherwise the job's own sync would pay for the copy.
		logs, err := filepath.Glob(filepath.Join(s.store, "objects", "log-*"))
		s.check(err)
		for _, path := range logs {
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			s.check(err)
			s.check(errors.Join(file.Sync(), file.Close()))
		}
	})
}

func (s *session) hiddenID() string {
	s.run(s.command("diff", "s", "--json"))
	return gjson.GetBytes(s.printed(), "0.id").Str
}

func (b *bench) withInput(j job, input any, mustPrint string) job {
	data, err := json.Marshal(input)
	b.check(err)
	j.stdin = b.file("input.json", append(data, '\n'))
	j.mustPrint = mustPrint
	return j
}

func (s *session) hook(event, mustPrint string) job {
	return s.withInput(s.command("hook", "pi"), map[string]string{"event": event, "session": "s", "cwd": s.dir, "path": s.file}, mustPrint)
}

// A sessionCase is a command that is measured at two sizes.
type sessionCase struct {
	name string
	// target is beside Node parsing the session, unless git is set.
	target limits
	git    bool
	// grows says that each repeat adds a turn.
	grows bool
	// growth is how many times the cost may grow for ten times the messages, if not ten.
	growth float64
	// slow leaves the larger size to --slow.
	slow bool
	job  func(*session) job
}

func (c sessionCase) within(target limits) sessionCase {
	c.target = target
	return c
}

func reading(name string, args ...string) sessionCase {
	return sessionCase{name: name, job: func(s *session) job { return s.imported().command(args...) }}
}

func writing(name string, args ...string) sessionCase {
	return sessionCase{name: name, job: func(s *session) job { return s.imported().restoring(s.command(args...)) }}
}

func sessionCases() []sessionCase {
	return []sessionCase{
		{name: "import, whole", job: func(s *session) job { return s.importing().after(s.empty) }},
		{name: "import, one more turn", target: limits{maxRatio: 0.25}, git: true, grows: true, growth: 3, job: func(s *session) job {
			return s.imported().importing().after(s.addTurn)
		}},
		{name: "import, nothing new", job: func(s *session) job { return s.imported().importing() }},
		reading("render", "render", "s").within(limits{maxRatio: 0.25, maxMemory: 50e6}),
		reading("render --format anthropic", "render", "s", "--format", "anthropic"),
		{name: "render --update", grows: true, job: func(s *session) job { return s.imported().command("render", "s", "--update").after(s.addTurn) }},
		{name: "request hook, no new decision", target: limits{maxRatio: 0.25}, job: func(s *session) job {
			s.run(s.hook("request", `"results"`))
			return s.hook("request", `"results"`)
		}},
		{name: "request hook, one more turn", grows: true, job: func(s *session) job {
			s.run(s.hook("request", `"results"`))
			return s.hook("request", `"results"`).after(s.addTurn)
		}},
		{name: "request hook, sweeping", target: limits{maxRatio: 0.6}, job: func(s *session) job {
			s.run(s.hook("turn", "{"))
			return s.restoring(s.hook("request", `"results"`))
		}},
		{name: "turn hook", grows: true, job: func(s *session) job {
			s.run(s.hook("request", `"view"`))
			return s.hook("turn", "{").after(s.addTurn)
		}},
		{name: "compaction hook", job: func(s *session) job {
			s.run(s.hook("request", `"view"`))
			return s.restoring(s.hook("compact", `"view"`))
		}},
		reading("status", "status", "s"),
		reading("log", "log", "s").within(limits{maxRatio: 0.17}),
		reading("diff", "diff", "s").within(limits{maxRatio: 0.29}),
		reading("grep", "grep", "Error", "s"),
		reading("export", "export", "s"),
		reading("branch", "branch"),
		reading("config", "config", "--branch", "s"),
		reading("gain", "gain"),
		reading("fsck", "fsck"),
		{name: "show", job: func(s *session) job { return s.command("show", s.imported().hiddenID()) }},
		{name: "hide", job: func(s *session) job {
			id := s.imported().hiddenID()
			s.run(s.command("restore", id, "--branch", "s"))
			return s.restoring(s.command("hide", id, "--branch", "s"))
		}},
		writing("restore --all", "restore", "--all", "--branch", "s"),
		writing("judge --again", "judge", "s", "--again"),
		writing("gc", "gc"),
		{name: "replay", slow: true, growth: 15, job: func(s *session) job { return s.command("replay", s.file) }},
	}
}

func (b *bench) sessions() {
	generated := sync.OnceValue(func() [][]byte { return sample.Session(1, 10_000) })
	for _, c := range sessionCases() {
		start := func(lines [][]byte) *session {
			if c.grows {
				return b.newSession(lines, mostRepeats)
			}
			return b.newSession(lines, 0)
		}
		b.compare(c.name+", 1,000 messages", c.target, func() (job, rival) {
			lines := generated()[:1000]
			if b.Session != "" {
				data, err := stream.Read(b.Session, nil)
				b.check(err)
				lines = slices.Collect(bytes.Lines(data))
			}
			s := start(lines)
			if !c.git {
				return c.job(s), nodeParse(s.file)
			}
			repository := b.path("git")
			folder := filepath.Dir(s.file)
			b.gitInit(repository, folder)
			b.run(gitCommit(repository, folder).job)
			return c.job(s), gitCommit(repository, folder)
		})
		name := c.name + ", 10,000 messages"
		switch {
		case !b.Only.MatchString(name), c.slow && !b.Slow:
		case b.comparesBuilds():
			b.compareBuilds(name, func() job { return c.job(start(generated())) })
		default:
			costs := b.measure(c.job(start(generated())), c.job(start(generated()[:1000])))
			r := versus(name, costs[0], "1,000 messages", costs[1], limits{maxRatio: cmp.Or(c.growth, 10)})
			r.memoryRatio = float64(costs[0].memory) / float64(max(1, costs[1].memory))
			r.print()
		}
	}
}
