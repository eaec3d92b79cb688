package words

import (
	"strings"
	"testing"
)

func TestIn(t *testing.T) {
	for text, want := range map[string]string{
		"Read the_file, now!":  "Read the file now",
		"XMLHttpRequest net8":  "XMLHttpRequest XML Http Request net8 net 8",
		"PDFs in C#, C++":      "PDFs in Csharp Cpp",
		"ASP.NET, .net, a.net": "ASP dotnet dotnet a net",
		"naïve 文档翻译":           "naïve 文档 档翻 翻译",
	} {
		var got []string
		for word := range In(text) {
			got = append(got, word.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestFormsOfAWordShareATerm(t *testing.T) {
	for _, forms := range []string{
		"profile Profiler profiling profiled", "migrate migration migrating migrations", "optimize optimisation optimizing",
		"query queries", "debug debugging debugger", "deploy deployment deploys deployed", "document documentation", "monitor monitoring", "refactor refactoring", "class classes", "dependency dependencies", "log logs logging",
	} {
		want := Term(strings.Fields(forms)[0])
		for form := range strings.FieldsSeq(forms) {
			if got := Term(form); got != want || !strings.EqualFold(got[:3], form[:3]) {
				t.Errorf("%s: got %q, want %q", form, got, want)
			}
		}
	}
}
