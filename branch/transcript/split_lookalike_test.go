package transcript_test

import (
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

func wantUnknownFormat(t *testing.T, name string, data []byte) {
	t.Helper()
	if _, err := transcript.Split(data); err == nil || !strings.Contains(err.Error(), "known format") {
		t.Errorf("%s: got %v", name, err)
	}
}

func TestFilesThatOnlyResembleAFormatAreRefused(t *testing.T) {
	const prompt = `{"role":"user","content":"go"}` + "\n"
	for _, input := range []string{
		`{"type":"user","uuid":"a","sessionId":"s","message":{"role":"user","parts":[{"text":"go"}]}}`,
		`{"type":"message","message":{"role":"user","text":"go"}}`,
		`{"type":"said","payload":{"text":"go"}}`,
		prompt + strings.Repeat(`{"role":"","content":"","raw":{"result":"r"}}`+"\n", 2),
		prompt + strings.Repeat(`{"role":"assistant","parts":[{"type":"tool-read","output":"a"}]}`+"\n", 2),
		prompt + strings.Repeat(`{"kind":"reply","text":"a"}`+"\n", 2),
		prompt + strings.Repeat(`{"role":"tool","content":[{"type":"tool-result","toolCallId":"1","output":"r"}]}`+"\n", 2),
	} {
		wantUnknownFormat(t, input, []byte(input))
	}
	wantLines(t, describe(read(t, prompt+`{"note":1}`+"\n"+`{"note":2}`+"\n"+`{"text":"stray"}`)), []string{"user:go"})
}

func TestOtherAgentsRecordedFilesAreRefused(t *testing.T) {
	for _, path := range transcripttest.SharedFiles(t, "corpus/other-agents/*/*") {
		wantUnknownFormat(t, path, transcripttest.ReadFile(t, path))
	}
}

func TestStatusRowsDoNotRewindATurn(t *testing.T) {
	row := func(id, parent, rest string) string {
		return `{"sessionId":"s","uuid":"` + id + `","parentUuid":"` + parent + `",` + rest + "}\n"
	}
	said := func(id, parent, role string) string {
		return row(id, parent, `"type":"`+role+`","message":{"id":"`+id+`","content":"`+id+`"}`)
	}
	start, end := said("a", "", "user")+said("b", "a", "assistant"), said("c", "b", "assistant")
	progress, prompt := row("p", "b", `"type":"progress"`), said("d", "p", "user")
	for _, input := range []string{
		start + progress + end + prompt,
		start + end + progress + prompt,
		start + end + row("p", "b", `"type":"system","subtype":"api_error"`) + prompt,
		start + progress + end + said("undone", "p", "user") + said("gone", "undone", "assistant") + prompt,
	} {
		wantLines(t, describe(read(t, input)), []string{"user:a", "assistant:b", "assistant:c", "user:d"})
	}
	rewound := start + said("undone", "b", "user") + said("gone", "undone", "assistant") + progress + prompt
	wantLines(t, describe(read(t, rewound)), []string{"user:a", "assistant:b", "user:d"})
}
