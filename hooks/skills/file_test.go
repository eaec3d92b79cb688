package skills

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

func write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func catalogOf(t testing.TB, files map[string]string) *Catalog {
	t.Helper()
	catalog, err := In(write(t, t.TempDir(), files))
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func skillText(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\nSteps for " + name + ".\n"
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	const want = `Use when: a "PDF" won't open, see #12`
	clean := skillText("pdf", want)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"unquoted colon":   clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":              "\ufeff" + clean,
		"UTF-16":           utf16,
		"blank first line": "\n\n" + clean,
		"comment above":    "<!-- generated -->\n" + clean,
		"trailing spaces":  strings.ReplaceAll(clean, "\n", " \t\n"),
		"long fences":      strings.ReplaceAll(clean, "---", "-----"),
		"no body":          "---\nname: pdf\ndescription: " + want + "\n---",
		"dots close":       "---\nname: pdf\ndescription: " + want + "\n...\nbody",
		"capital keys":     "---\nName: pdf\nDescription : " + want + "\n---\n",
		"no spaces":        "---\nname:pdf\ndescription:" + want + "\n---\n",
		"indented":         "---\n  name: pdf\n  description: " + want + "\n---\n",
		"comments":         "---\n# about\nname: pdf # short\ndescription: " + want + "\n# end\n---\n",
		"folder's name":    "---\ndescription: " + want + "\n---\n",
		"prose for a name": skillText(strings.Repeat("word ", 99), want),
		"double quotes":    skillText(`"pdf"`, `"Use when: a \"PDF\" won\x27t open,\nsee #12"`),
		"stray quotes":     skillText("pdf", `"`+want+`"`),
		"single quotes":    skillText("'pdf'", `'Use when: a "PDF" won''t open, see #12'`),
		"folded":           skillText("pdf", ">-\n  Use when: a \"PDF\"\n\n  won't open, see\n  #12"),
		"literal, tabbed":  skillText("pdf", "|\n\t"+want),
		"next line":        skillText("pdf", "\n  "+want),
		"wrapped flush":    skillText("pdf", "Use when: a \"PDF\"\nwon't open, see #12"),
		"list":             skillText("pdf", "\n  - 'Use when: a \"PDF\" won''t open'\n  - 'see #12'"),
		"when_to_use":      "---\nname: pdf\ndescription: 'Use when:'\nwhen_to_use: a \"PDF\" won't open, see #12\n---\n",
		"nested namesakes": "---\nname: pdf\ndescription: " + want + "\nmetadata:\n  name: other\n  description: other\n---\n",
		"broken neighbour": "---\nname: pdf\nargument-hint: [a] [b\ndescription: " + want + "\n---\n",
		"long":             "---\nname: pdf\nlicense: " + strings.Repeat("x", 2*headBytes) + "\ndescription: " + want + "\n---\n",
		"no front matter":  "# PDF\n\n" + want + "\n\nMore.\n",
	} {
		catalog := catalogOf(t, map[string]string{"pdf/SKILL.md": text})
		if s := catalog.All(); len(s) != 1 || s[0].Name != "pdf" || s[0].Description != want {
			t.Errorf("%s: got %+v, problems %v", name, s, catalog.Problems)
		}
	}
}

func TestFieldsAgreeWithYAML(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word", "é", "漢", "🙂", " ", " ", "\n", ": ", "#", `"`, "'", `\`, "- ", "[", "{", "|", ">", "name: x", "\t", "&", "---"}
	for range 3000 {
		var text strings.Builder
		for range 1 + random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		source, err := yaml.Marshal(map[string]string{"description": text.String(), "name": "n"})
		if err != nil {
			t.Fatal(err)
		}
		if f := splitFields(string(source)); f.text("description") != oneLine(text.String()) || f.word("name") != "n" {
			t.Fatalf("%s: got %q", source, f.text("description"))
		}
	}
}

func TestBrokenSkillsBlockNoOther(t *testing.T) {
	catalog := catalogOf(t, map[string]string{
		"binary/SKILL.md":       "\x00\x01",
		"empty/SKILL.md":        "",
		"folder/SKILL.md/x":     "",
		"good/SKILL.md":         skillText("good", "Works \x1b[31mwell"),
		"huge/SKILL.md":         "---\n" + strings.Repeat("x", maxFileBytes),
		"unterminated/SKILL.md": "---\nname: x\n",
	})
	if s := catalog.All(); len(s) != 1 || s[0].Description != "Works [31mwell" {
		t.Errorf("skills: %+v", s)
	}
	if _, failed := catalog.Load([]string{"empty"}, Invocation{}); !strings.Contains(failed[0].Error(), "is broken: ") {
		t.Errorf("loading a broken skill: %v", failed)
	}
	causes := []string{"not text", "no description", "folder", "limit of 1 MiB", "no closing ---"}
	if len(catalog.Problems) != len(causes) {
		t.Fatalf("problems: %v", catalog.Problems)
	}
	for i, problem := range catalog.Problems {
		if text := problem.Error(); !strings.Contains(text, causes[i]) || !strings.Contains(text, skillFile) {
			t.Errorf("got %q, want the file and %q", text, causes[i])
		}
	}
}

func TestClosedSkills(t *testing.T) {
	for field, closed := range map[string]bool{
		"disable-model-invocation: true":               true,
		"disable-model-invocation: \"True\" # mine":    true,
		"disable_model_invocation: yes":                true,
		"metadata:\n  opencode/autoinvoke: 'false'":    true,
		"metadata: {a: b, opencode/autoinvoke: false}": true,
		"disable-model-invocation: false":              false,
		"# disable-model-invocation: true":             false,
		"user-invocable: false":                        false,
	} {
		catalog := catalogOf(t, map[string]string{"a/SKILL.md": "---\ndescription: d\n" + field + "\n---\n"})
		if catalog.All()[0].Closed != closed || (len(catalog.Offered()) == 0) != closed {
			t.Errorf("%q: got %+v", field, catalog.All())
		}
	}
	catalog := catalogOf(t, map[string]string{"a/SKILL.md": skillText("a", "sheets"), "a/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"})
	_, failed := catalog.Load([]string{"a"}, Invocation{})
	if !catalog.All()[0].Closed || len(failed) == 0 || len(rankByWords(catalog.skills, "sheets", 1)) > 0 {
		t.Error("Codex's policy file did not close the skill")
	}
}

func FuzzSkillText(f *testing.F) {
	f.Add(skillText("a", `"b\"`), "FileStream .NET C++ 漢字")
	f.Fuzz(func(t *testing.T, text, task string) {
		front, _, _ := splitFrontMatter(text)
		description := splitFields(front).text("description")
		if strings.ContainsAny(description, "\n\x1b") {
			t.Errorf("description %q is not one plain line", description)
		}
		for _, hit := range rankByWords([]Skill{{Name: text, Description: description}}, task, 1) {
			if !(hit.Score >= 0) {
				t.Errorf("score %v", hit.Score)
			}
		}
		_, _ = FromList([]byte(text))
	})
}
