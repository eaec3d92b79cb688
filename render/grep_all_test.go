package render

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript/sample"
	"github.com/jevctx/jevctx/objects"
)

func importAs(t *testing.T, repo *branch.Repo, name, transcript string) {
	t.Helper()
	s, _, err := repo.Import(t.Context(), name, branch.Input{Data: []byte(transcript)}, branch.Setup{})
	if err == nil {
		_, err = repo.Save(t.Context(), s)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// grepAll searches for plain text twice, the second time with the filters that the first one left.
func grepAll(t *testing.T, repo *branch.Repo, text string) []Match {
	t.Helper()
	var rounds [2][]Match
	for i := range rounds {
		repo.Close()
		pattern := regexp.MustCompile(regexp.QuoteMeta(text))
		if err := GrepAll(repo, pattern, func(m Match) { rounds[i] = append(rounds[i], m) }); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(rounds[0], rounds[1]) {
		t.Fatalf("%q: found %v, and then %v", text, rounds[0], rounds[1])
	}
	return rounds[0]
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func TestGrepAllFindsTextWhereverABranchHoldsIt(t *testing.T) {
	const start = `{"role":"user","content":"go"}` + "\n"
	const call = `{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"bash","arguments":%s}}]}` + "\n"
	places := map[string]func(secret string) string{
		"a result": func(s string) string {
			return start + fmt.Sprintf(call, `"{}"`) + `{"role":"tool","tool_call_id":"c","content":` + quoted("a\n"+s) + "}\n"
		},
		"a prompt":      func(s string) string { return start + `{"role":"user","content":` + quoted(s) + "}\n" },
		"arguments":     func(s string) string { return start + fmt.Sprintf(call, quoted(`{"command":`+quoted(s)+`}`)) },
		"another field": func(s string) string { return start + `{"role":"user","content":"x","extra":[` + quoted(s) + "]}\n" },
		"a broken line": func(s string) string { return start + "key=" + s + "\n" + start },
		"a request's tools": func(s string) string {
			return `{"tools":[{"description":` + quoted(s) + `}],"messages":[` + start + `]}`
		},
	}
	for place, holding := range places {
		for _, secret := range []string{"hunter2", `pa"ss\wörd&1`} {
			for _, edited := range []bool{false, true} {
				repo := &branch.Repo{Store: objects.Memory()}
				importAs(t, repo, "other", `{"role":"user","content":"another session"}`+"\n")
				importAs(t, repo, "s", holding(secret))
				if edited {
					importAs(t, repo, "s", holding("[elided]"))
				}
				grepAll(t, repo, "leave the filters")
				found := grepAll(t, repo, secret)
				if len(found) != 1 || found[0].Branch != "s" || edited && !found[0].Hidden {
					t.Errorf("%q in %s, edited %v: found %+v", secret, place, edited, found)
					continue
				}
				if _, err := repo.ReadText(found[0].ID); err != nil {
					t.Errorf("%q in %s, edited %v: its id cannot be shown: %v", secret, place, edited, err)
				}
			}
		}
	}
}

func TestGrepAllFindsAnOutputsCommand(t *testing.T) {
	repo := &branch.Repo{Store: objects.Memory()}
	var batch objects.Batch
	output := branch.Output{ID: batch.Put(objects.Text, []byte("done")), Command: "curl -u me:hunter2"}
	if err := branch.SaveOutput(t.Context(), repo.Store, &batch, output); err != nil {
		t.Fatal(err)
	}
	if found := grepAll(t, repo, "hunter2"); len(found) != 1 || found[0].ID != output.ID {
		t.Errorf("found %+v", found)
	}
}

func TestGrepAllPassesOverKeysAndPartsOfIDs(t *testing.T) {
	repo := &branch.Repo{Store: objects.Memory()}
	importAs(t, repo, "s", `{"role":"user","content":"go","uuid":"7f404c1e"}`+"\n")
	for _, text := range []string{"content", "404"} {
		if found := grepAll(t, repo, text); found != nil {
			t.Errorf("%q: found %+v", text, found)
		}
	}
}

func TestJSONStringsAgreeWithADecoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`\`, `"`, ":", "\n", "a", "é", "<", " "}
	for range 500 {
		var want, got []string
		var members []string
		for range 1 + random.IntN(3) {
			text := ""
			for range random.IntN(5) {
				text += pieces[random.IntN(len(pieces))]
			}
			want = append(want, text)
			members = append(members, quoted(text+"key")+" : "+quoted(text))
		}
		data := "{" + strings.Join(members, ",") + "}"
		for _, text := range jsonStrings([]byte(data)) {
			got = append(got, string(text))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s gave %q", data, got)
		}
	}
}

func TestTheSearchCacheAddsAQuarterAtMost(t *testing.T) {
	repo := &branch.Repo{Store: objects.Open(t.TempDir())}
	defer repo.Store.Close()
	defer repo.Close()
	for i := range 8 {
		importAs(t, repo, fmt.Sprint("s", i), string(slices.Concat(sample.Session(uint64(i), 10+10*i)...)))
	}
	size := func() (total int64) {
		_ = filepath.WalkDir(repo.Store.Dir(), func(_ string, file fs.DirEntry, _ error) error {
			if info, err := file.Info(); err == nil && !file.IsDir() {
				total += info.Size()
			}
			return nil
		})
		return total
	}
	before := size()
	grepAll(t, repo, "Error")
	if added := size() - before; added == 0 || added > before/4 {
		t.Errorf("a search added %d bytes to %d", added, before)
	}
}
