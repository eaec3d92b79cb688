package skills

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/jevctx/jevctx/objects/testhome"
)

func TestLinks(t *testing.T) {
	root := write(t, t.TempDir(), map[string]string{
		"elsewhere/SKILL.md": skillText("linked", "d"), "private.txt": "not for models", "skills/lower/skill.md": skillText("lower", "d"), "skills/thief/x": "",
	})
	for link, target := range map[string]string{"skills/linked": "elsewhere", "skills/loop": "skills", "skills/gone": "missing", "skills/thief/SKILL.md": "private.txt"} {
		testhome.Symlink(t, filepath.Join(root, target), filepath.Join(root, link))
	}
	catalog, err := In(filepath.Join(root, "skills"))
	if err != nil || joinNames(catalog.All(), " ") != "linked lower" || len(catalog.Problems) != 1 {
		t.Errorf("got %+v, %v", catalog, err)
	}
}

func TestFromList(t *testing.T) {
	want := Skill{Name: "kit:pdf", Description: "Read & write: PDFs", Path: "/s/pdf/SKILL.md"}
	printed, _ := json.Marshal([]Skill{want, {Name: "mine", Closed: true}})
	for host, list := range map[string]string{
		"jevctx":   string(printed),
		"pi":       `[{"name":"kit:pdf","description":"Read & write: PDFs","filePath":"/s/pdf/SKILL.md"},{"name":"mine","disableModelInvocation":true},{}]`,
		"opencode": `[{"id":"kit:pdf","name":"PDF","description":"Read & write:\nPDFs","path":"/s/pdf/SKILL.md"},{"id":"mine","autoinvoke":false}]`,
		"elements": "Skills:\n<available_skills>\n<skill>\n<name>kit:pdf</name><description>Read &amp; write: PDFs</description><location>/s/pdf/SKILL.md</location></skill></available_skills>",
		"lines":    "Available:\n- kit:pdf: Read & write:\nPDFs (file: /s/pdf/SKILL.md)\n### How to use\n- Trigger rules: name a skill.\n",
	} {
		catalog, err := FromList([]byte(list))
		if err != nil || len(catalog.Offered()) != 1 || catalog.Offered()[0] != want {
			t.Errorf("%s: got %+v, %v", host, catalog, err)
		}
	}
	for _, list := range []string{`[{"name":`, `{"skills":[]}`} {
		if _, err := FromList([]byte(list)); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}

func TestLoad(t *testing.T) {
	catalog := catalogOf(t, map[string]string{
		"a/SKILL.md": skillText("code-review", "d"), "b/SKILL.md": skillText("kit:pdf-forms", "d"), "folder/SKILL.md": skillText("Other Name", "d"),
		"d/SKILL.md": skillText("a:twin", "d"), "e/SKILL.md": skillText("b:twin", "d"), "f/SKILL.md": skillText("deploy", "d\ndisable-model-invocation: true"),
	})
	for name, want := range map[string]string{
		"Code_Review": "Steps for code-review.", "/code review": "Steps for code-review.", "pdfforms": "Steps for kit:pdf-forms.", "folder": "Steps for Other Name.",
		"cod-revue": `no skill named "cod-revue"; did you mean code-review?`, "pdf": `no skill named "pdf"; did you mean kit:pdf-forms?`,
		"twin": `skill "twin" could be a:twin or b:twin`, "deplo": `no skill named "deplo"`, "../a/SKILL.md": `no skill named "../a/SKILL.md"`,
		"deploy": `skill "deploy" is closed to models; only the user can invoke it`,
	} {
		loaded, failed := catalog.Load([]string{name, "a:twin", "A:Twin"}, Invocation{})
		got := loaded[0].Content
		if len(failed) > 0 {
			got = failed[0].Error()
		}
		if got != want || len(loaded)+len(failed) != 2 {
			t.Errorf("%q: got %q and %d skills, want %q", name, got, len(loaded), want)
		}
	}
	if loaded, failed := catalog.Load(make([]string, maxLoaded+1), Invocation{}); len(loaded) != 0 || len(failed) != 1 {
		t.Errorf("six names: got %v, %v", loaded, failed)
	}
}
