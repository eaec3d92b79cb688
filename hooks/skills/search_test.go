package skills

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

const floor = 1.6

func sample() *Catalog {
	return &Catalog{skills: []Skill{
		{Name: "spreadsheets", Description: "Read and edit Excel workbooks."},
		{Name: "profiling", Description: "Find performance problems in Python programs."},
		{Name: "dotnet-upgrade", Description: "Migrate a project to a newer runtime."},
		{Name: "gradle", Description: "Repair builds."},
		{Name: "streams", Description: "Buffered file stream handling."},
		{Name: "翻译", Description: "把文档翻译成英文"},
		{Name: "release", Description: "Publish a release to production.", Closed: true},
	}}
}

func hitNames(hits []Hit) string {
	var names []string
	for _, hit := range hits {
		names = append(names, hit.Name)
	}
	return strings.Join(names, " ")
}

func TestRankByWords(t *testing.T) {
	for task, want := range map[string]string{
		"sum column B of sales.xlsx":   "spreadsheets",
		"why is this so slow?":         "profiling",
		"run the PROFILER":             "profiling",
		"move to .NET":                 "dotnet-upgrade",
		"see example.net":              "",
		"gradle fails":                 "gradle",
		"FileStream leaks":             "streams",
		"请帮我翻译这个":                      "翻译",
		"publish this to production":   "",
		"what should we do about this": "",
	} {
		ranking := sample().Search(t.Context(), ask.Judge{}, task, 9, floor)
		if got := hitNames(ranking.Hits); got != want || ranking.Notice == "" {
			t.Errorf("%q: got %q with notice %q, want %q", task, got, ranking.Notice, want)
		}
	}
}

func TestJevScoresInEvenShards(t *testing.T) {
	catalog := sample()
	for i := range 194 {
		catalog.skills = append(catalog.skills, Skill{Name: fmt.Sprint("s", i), Description: strings.Repeat("long ", 20+i%2*2000)})
	}
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		return map[string]jevtest.Answer{
			"s9": {Score: 1.9, Confidence: 0.5}, "s2": {Score: 1.7, Confidence: 0.6}, "s3": {Score: 1.7, Confidence: 0.9},
			"s1": {Score: 1.7, Confidence: 0.6}, "s4": {Score: floor}, "s5": {Score: 1.59}, "release": {Score: 2},
		}[q.Field("skill")]
	})
	ranking := catalog.Search(t.Context(), ask.Judge{Client: server.Client()}, "deploy with password=hunter2hunter2", 9, floor)
	if got := hitNames(ranking.Hits); got != "s9 s3 s1 s2 s4" || ranking.Notice != "" {
		t.Errorf("got %q, notice %q", got, ranking.Notice)
	}
	for _, request := range server.Requests() {
		if len(request.Questions) != 50 || strings.Contains(request.Body, "hunter2") || strings.Contains(request.Body, "release") {
			t.Errorf("request %d has %d questions, a secret or a closed skill", request.Number, len(request.Questions))
		}
	}
}

func TestWordsAnswerWhenJevFails(t *testing.T) {
	for fault := range jevtest.Faults() {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			server := jevtest.New(t)
			server.Fail(fault)
			ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
			defer cancel()
			ranking := sample().Search(ctx, ask.Judge{Client: server.Client()}, "edit an Excel workbook", 9, floor)
			if hitNames(ranking.Hits) != "spreadsheets" || ranking.Hits[0].Judge != ask.ByLocal || !strings.Contains(ranking.Notice, "jev: ") {
				t.Errorf("got %+v", ranking)
			}
		})
	}
}

func TestASkillThatJevCannotSeeIsStillFound(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		return map[string]jevtest.Answer{"streams": {Score: 2}}[q.Field("skill")]
	})
	server.FailWhen(func(r jevtest.Request) jevtest.Fault {
		return map[bool]jevtest.Fault{true: jevtest.Firewall}[strings.Contains(r.Body, "spreadsheets")]
	})
	ranking := sample().Search(t.Context(), ask.Judge{Client: server.Client()}, "edit an Excel workbook", 9, floor)
	if hitNames(ranking.Hits) != "streams spreadsheets" || !strings.HasPrefix(ranking.Notice, "1 of 6 skills") {
		t.Errorf("got %+v", ranking)
	}
}

func TestHint(t *testing.T) {
	for prompt, want := range map[string]string{
		"Edit the totals in this Excel workbook":   "[jevctx: skills that may fit this request: spreadsheets]",
		"Rename the variable in that file, please": "",
	} {
		if got := sample().Hint(t.Context(), ask.Judge{}, prompt, floor); got != want {
			t.Errorf("%q: got %q", prompt, got)
		}
	}
	server := jevtest.New(t)
	server.Answer(func(jevtest.Question) jevtest.Answer { return jevtest.Answer{Score: 2} })
	judge := ask.Judge{Client: server.Client()}
	for _, prompt := range []string{"", "ok", "Yes, go ahead!", "thanks, that looks good 👍", "do it", "/compact keep the plan", "/skill:gradle"} {
		if got := sample().Hint(t.Context(), judge, prompt, floor); got != "" || len(server.Requests()) > 0 {
			t.Fatalf("%q: got %q, or Jev was asked", prompt, got)
		}
	}
	if got := sample().Hint(t.Context(), judge, "/tmp/a.xlsx is broken", floor); !strings.HasSuffix(got, ": dotnet-upgrade, gradle, profiling]") {
		t.Errorf("got %q, want three skills", got)
	}
}

func corpus[T any](t testing.TB, name string) []T {
	data, err := os.ReadFile("../../../shared/corpus/skills/" + name)
	if err != nil {
		t.Skip("the corpus is absent:", err)
	}
	var records []T
	for line := range strings.Lines(string(data)) {
		var record T
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

type labelledTask struct {
	Task   string
	Skills []string
}

func TestRealTasks(t *testing.T) {
	catalog, tasks, right := corpus[Skill](t, "catalog.jsonl"), corpus[labelledTask](t, "tasks.jsonl"), 0
	for _, task := range tasks {
		hits := rankByWords(catalog, task.Task, 3)
		if slices.ContainsFunc(hits, func(hit Hit) bool { return slices.Contains(task.Skills, hit.Name) }) {
			right++
		}
	}
	t.Logf("a right skill is among the first three for %d of %d tasks", right, len(tasks))
	if 100*right < 92*len(tasks) {
		t.Error("that is under 92%")
	}
}

func TestRealTasksGetHints(t *testing.T) {
	all, tasks := corpus[Skill](t, "catalog.jsonl"), corpus[labelledTask](t, "tasks.jsonl")
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{30, 150} {
		right, needless := 0, 0
		for _, task := range tasks {
			isRight := func(skill Skill) bool { return slices.Contains(task.Skills, skill.Name) }
			random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			catalog := &Catalog{skills: slices.DeleteFunc(slices.Clone(all), isRight)[:size]}
			if catalog.Hint(t.Context(), ask.Judge{}, task.Task, floor) != "" {
				needless++
			}
			wanted := all[slices.IndexFunc(all, isRight)]
			catalog.skills[0] = wanted
			if strings.Contains(catalog.Hint(t.Context(), ask.Judge{}, task.Task, floor), " "+wanted.Name) {
				right++
			}
		}
		t.Logf("%d skills, %d tasks: %d hints name the right skill, and %d are given without it", size, len(tasks), right, needless)
		if right < 2*needless {
			t.Error("too many hints are needless")
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	files := map[string]string{}
	for i, skill := range corpus[Skill](b, "catalog.jsonl") {
		description, _ := json.Marshal(skill.Description)
		files[fmt.Sprint(i, "/", skillFile)] = skillText(skill.Name, string(description))
	}
	dir, tasks := write(b, b.TempDir(), files), corpus[labelledTask](b, "tasks.jsonl")
	for i := 0; b.Loop(); i++ {
		catalog, _ := In(dir)
		catalog.Search(b.Context(), ask.Judge{}, tasks[i*7%len(tasks)].Task, DefaultLimit, floor)
	}
}

func TestLabelledTasks(t *testing.T) {
	data, err := os.ReadFile("testdata/labelled.txt")
	if err != nil {
		t.Fatal(err)
	}
	var catalog []Skill
	needs := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, description, _ := strings.Cut(strings.TrimSpace(line), ": "); line[0] == '\t' {
			needs[strings.TrimSpace(line)] = catalog[len(catalog)-1].Name
		} else if line[0] != '#' && name != "" {
			catalog = append(catalog, Skill{Name: name, Description: description})
		}
	}
	first, amongThree := 0, 0
	for task, name := range needs {
		rank := slices.IndexFunc(rankByWords(catalog, task, 3), func(hit Hit) bool { return hit.Name == name })
		if rank == 0 {
			first++
		}
		if rank >= 0 {
			amongThree++
		} else {
			t.Logf("%s is missed for %q", name, task)
		}
	}
	t.Logf("of %d tasks among %d skills, %d have the right skill first and %d among the first three", len(needs), len(catalog), first, amongThree)
	if 100*first < 85*len(needs) || 100*amongThree < 95*len(needs) {
		t.Error("want 85% first, and 95% among the first three")
	}
}

func TestAnyFormOfAWordFindsAnyOther(t *testing.T) {
	for _, forms := range []string{"deploy deployment deploying", "fly flies flying", "age aging aged", "sky skies", "summarise summarization"} {
		for task := range strings.FieldsSeq(forms) {
			for description := range strings.FieldsSeq(forms) {
				if len(rankByWords([]Skill{{Name: "x", Description: "Helps with " + description}}, task, 1)) == 0 {
					t.Errorf("%q does not find %q", task, description)
				}
			}
		}
	}
}
