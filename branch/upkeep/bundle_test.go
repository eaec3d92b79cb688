package upkeep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

func allowed(name, _ string) bool { return name != "judge" }

func (r *rig) bundle(names ...string) []byte {
	r.Helper()
	var file bytes.Buffer
	_, err := Bundle(&file, r.now(), names, allowed)
	r.check(err)
	return file.Bytes()
}

func (r *rig) tryBundle(file []byte) (*Imported, error) {
	return Import{Allowed: allowed, Folder: r.store.Dir()}.Run(r.Context(), r.store, bytes.NewReader(file))
}

// receive imports a bundle, and returns where its first branch went. Importing it again must change nothing.
func (r *rig) receive(file []byte) Arrival {
	r.Helper()
	done, err := r.tryBundle(file)
	r.check(err)
	log := r.log()
	again, err := r.tryBundle(file)
	if r.check(err); !bytes.Equal(r.log(), log) || again.Branches[0].Commits > 0 || again.Branches[0].Name != done.Branches[0].Name {
		r.Fatalf("a second import changed the store: %+v", again)
	}
	r.wantSound()
	return done.Branches[0]
}

func (r *rig) open(name string) *branch.Session {
	r.Helper()
	s, err := r.now().OpenExisting(name)
	r.check(err)
	return s
}

// change commits some settings and, if asked to, hides the session's last result on the word of a verdict.
func (r *rig) change(name string, settings map[string]string, hideLast bool) {
	r.Helper()
	_, err := r.now().Update(r.Context(), name, branch.Setup{Settings: settings}, func(tx *branch.Tx) (branch.Conclusion, error) {
		if !hideLast {
			return branch.Conclusion{Op: branch.OpConfig}, nil
		}
		items := tx.Session().Items()
		item := &items[len(items)-1]
		verdict, err := (&branch.Verdict{Subject: item.ID, Judge: "jev", Scores: []branch.Scored{{End: 1}}}).Encode()
		hide := branch.Decision{Key: item.Key(), Action: branch.Shorten, Shown: "[jevctx hid it]", Verdict: tx.AddVerdicts(verdict)[0]}
		return branch.Conclusion{Op: branch.OpConfig, Changes: []branch.Decision{hide}}, err
	})
	r.check(err)
}

// wantSame compares all of two sessions that a bundle carries.
func wantSame(t testing.TB, a, b *branch.Session) {
	t.Helper()
	portable := func(s *branch.Session) []any {
		source := s.Source
		source.Path, source.ImportedIn = "", ""
		var exported strings.Builder
		verdicts, err := s.ReadVerdicts(s.Verdicts)
		return []any{source, s.Settings["buffer"], s.Decisions, s.Views.Version, verdicts, errors.Join(err, s.Export(&exported)), exported.String()}
	}
	if !reflect.DeepEqual(portable(a), portable(b)) {
		t.Fatalf("the sessions differ:\n%v\n%v", portable(a), portable(b))
	}
}

// Two machines change one session at random and send it back and forth.
func TestBundlesCarryAnyHistoryBothWays(t *testing.T) {
	for seed := range uint64(3) {
		random, rigs := rand.New(rand.NewPCG(seed, 1)), [2]*rig{newRig(t), newRig(t)}
		path, results := filepath.Join(t.TempDir(), "s.jsonl"), []string{"first"}
		rigs[0].check(os.WriteFile(path, piSession("s", results...), 0o600))
		rigs[0].take("", branch.Input{Path: path, ImportedIn: "/here"})
		rigs[1].receive(rigs[0].bundle("pi/s"))
		// Each history is modelled as the list of the steps that made it.
		var steps [2][]int
		for step := range 25 {
			side := random.IntN(2)
			r, other := rigs[side], rigs[1-side]
			switch random.IntN(7) {
			case 0:
				results = append(results[:random.IntN(len(results))+1], fmt.Sprint("result ", step))
				r.take("pi/s", branch.Input{Data: piSession("s", results...)})
			case 1:
				r.change("pi/s", map[string]string{"buffer": fmt.Sprint(step)}, true)
			case 2:
				r.change("pi/s", map[string]string{"buffer": fmt.Sprint(step), "judge": "jev"}, false)
			default:
				if random.IntN(4) == 0 {
					other.collect(Retention{})
				}
				mine, theirs, before := steps[side], steps[1-side], other.open("pi/s")
				n := min(len(mine), len(theirs))
				diverged := !slices.Equal(mine[:n], theirs[:n])
				arrival := other.receive(r.bundle("pi/s"))
				if diverged != (arrival.Name != "pi/s") {
					t.Fatalf("seed %d: %v onto %v went to %s", seed, mine, theirs, arrival.Name)
				}
				if diverged || len(mine) >= len(theirs) {
					wantSame(t, r.open("pi/s"), other.open(arrival.Name))
				}
				after := other.open("pi/s")
				if !diverged && len(mine) > len(theirs) {
					steps[1-side] = slices.Clone(mine)
				} else if after.Head != before.Head {
					t.Fatalf("seed %d: %v moved %v", seed, mine, theirs)
				}
				if after.Source.Path != before.Source.Path || after.Settings["judge"] != before.Settings["judge"] {
					t.Fatalf("seed %d: the bundle chose %+v, %v", seed, after.Source, after.Settings)
				}
				continue
			}
			steps[side] = append(steps[side], step)
		}
	}
}

func TestADivergedBranchFastForwardsInItsTurn(t *testing.T) {
	here, there := newRig(t), newRig(t)
	here.session("s", "a")
	there.session("s", "b")
	first := there.receive(here.bundle("pi/s"))
	here.session("s", "a", "more")
	if second := there.receive(here.bundle("pi/s")); first.DivergedFrom != "pi/s" || second.Name != first.Name || second.Commits != 1 {
		t.Errorf("%+v, then %+v", first, second)
	}
}

func TestABundleHoldsWhatMarkersNameAndNoMore(t *testing.T) {
	here, there := newRig(t), newRig(t)
	nested := "outer " + here.output("inner")
	long := strings.Repeat("a long log\n", 2<<20)
	here.output("unrelated")
	here.session("other", "a result elsewhere", "a private result")
	here.session("s", here.output(nested), here.output(long), footer("a result elsewhere"), "listed: "+idOf("unrelated").Short(), "hidden")
	here.change("pi/s", nil, true)
	there.receive(here.bundle("pi/s"))
	there.collect(Retention{})
	for text, want := range map[string]bool{
		nested: true, "inner": true, long: true, "a result elsewhere": true, "hidden": true, "unrelated": false, "a private result": false,
	} {
		if there.shows(text) != want {
			t.Errorf("%.30q can be read: %v", text, !want)
		}
	}
	if there.receive(here.bundle()); !there.shows("unrelated") || !there.shows("a private result") {
		t.Error("a bundle of everything lacks something")
	}
}

func TestABackupHealsTheStore(t *testing.T) {
	original := newRig(t)
	text := noise(1, 5000)
	original.session("s", text)
	backup, log := original.bundle(), original.log()
	log[len(log)/2] ^= 1
	r := original.copyWithLog(log)
	if health, err := Check(r.store); err != nil || len(health.Damage) == 0 {
		t.Fatalf("Check = %+v, %v", health, err)
	}
	if r.receive(backup); !r.shows(text) {
		t.Error("the text is still lost")
	}
}

// refuse checks that a bundle is refused with a next step, and leaves no trace.
func (r *rig) refuse(file []byte, cause string) {
	r.Helper()
	_, err := r.tryBundle(file)
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "store") || hint.Of(err) == "" {
		r.Errorf("want an error about %q, got %v", cause, err)
	}
	if left, _ := os.ReadDir(r.store.Dir()); len(left) > 0 {
		r.Fatal("the store was touched")
	}
}

func TestAnyCutOrFlippedByteIsRefused(t *testing.T) {
	here, there := newRig(t), newRig(t)
	here.session("s", here.output("log"))
	file := here.bundle()
	for at := range file {
		flipped := bytes.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		there.refuse(flipped, "damaged")
		there.refuse(file[:at], "cut short")
	}
	there.refuse(append(file, '\n'), "damaged")
}

// A forgery is a bundle of one message and two commits, of which a test writes the second.
type forgery struct {
	commit  string
	name    string
	objects []objects.Object
}

const forgedResult = "a result"

var forgedMessage = []byte(`{"role":"tool","tool_call_id":"c","content":"` + forgedResult + `"}`)

func (f forgery) encode(t testing.TB) []byte {
	first := fmt.Appendf(nil, `{"op":"import","source":{"format":"chat","lines":true},"messages":{"append":[%q]}}`, objects.Sum(objects.Message, forgedMessage))
	second, _ := sjson.SetBytes([]byte(f.commit), "parents", []objects.ID{objects.Sum(objects.Commit, first)})
	list, _ := json.Marshal(manifest{Branches: []bundledBranch{{Name: cmp.Or(f.name, "b"), Head: objects.Sum(objects.Commit, second)}}})
	return encodeRecords(t, append([]objects.Object{
		{Type: manifestType, Data: list}, {Type: objects.Message, Data: forgedMessage}, {Type: objects.Commit, Data: first}, {Type: objects.Commit, Data: second},
	}, f.objects...), nil)
}

// encodeRecords returns a bundle with a right hash and no padding. Its stream ends in rest.
func encodeRecords(t testing.TB, records []objects.Object, rest io.Reader) []byte {
	var file bytes.Buffer
	w, err := newBundleWriter(&file)
	for _, record := range records {
		err = cmp.Or(err, w.writeRecord(record.Type, record.Data))
	}
	if rest != nil {
		_, _ = io.Copy(w.encoder, rest)
	}
	if w.cost = 0; cmp.Or(err, w.finish(0)) != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func malformedForgeries() []forgery {
	absent, text := idOf("absent"), idOf(forgedResult)
	verdict := func(data string) forgery {
		return forgery{commit: fmt.Sprintf(`{"verdicts":[%q]}`, objects.Sum(objects.Verdict, []byte(data))), objects: []objects.Object{{Type: objects.Verdict, Data: []byte(data)}}}
	}
	return []forgery{
		{commit: `{"op":7}`},
		{commit: `{"messages":{"keep":2}}`},
		{commit: `{"messages":{"keep":-1}}`},
		{commit: fmt.Sprintf(`{"messages":{"keep":1,"gaps":{"5":%q}}}`, objects.ID{})},
		{commit: `{"messages":{"keep":0,"reuse":[{"from":0,"count":9}]}}`},
		{commit: fmt.Sprintf(`{"messages":{"keep":1,"append":[%q]}}`, absent)},
		{commit: fmt.Sprintf(`{"messages":{"keep":1,"tail":%q}}`, objects.Sum(objects.Message, forgedMessage))},
		{commit: `{"source":{"format":"chat","borrowed":2}}`},
		{commit: `{"source":{"format":"chat","host":"../.."}}`},
		{commit: fmt.Sprintf(`{"outputs":[{"call_id":"c","id":%q}]}`, absent)},
		{commit: `{"outputs":[{"call_id":"c"}]}`},
		{commit: fmt.Sprintf(`{"changes":[{"id":%q,"action":"shorten"}]}`, absent)},
		{commit: fmt.Sprintf(`{"changes":[{"id":%q,"action":"shorten","kept":[{"first":0,"last":1}]}]}`, text)},
		verdict(`[`),
		verdict(fmt.Sprintf(`{"subject":%q,"scores":[{"end":99}]}`, text)),
		{commit: `{}`, name: "two words"},
		{commit: `{}`, objects: []objects.Object{{Type: 0}}},
	}
}

func TestMalformedBundlesAreRefused(t *testing.T) {
	r := newRig(t)
	for _, f := range malformedForgeries() {
		t.Log(f.commit)
		r.refuse(f.encode(t), "malformed")
	}
	r.refuse(encodeRecords(t, nil, nil), "malformed")
	r.refuse(encodeRecords(t, []objects.Object{{Type: manifestType, Data: []byte(`{"outputs":[{}]}`)}}, nil), "malformed")
}

func TestAForgedBundleChoosesNoJudgeAndNoPath(t *testing.T) {
	r := newRig(t)
	r.receive(forgery{commit: `{"SETTINGS":{"judge":"jev","buffer":"2"},"source":{"format":"chat","Path":"/etc/passwd","imported_in":"/"}}`}.encode(t))
	if s := r.open("b"); s.Settings["judge"] != "" || s.Settings["buffer"] != "2" || s.Source.Path != "" || s.Source.ImportedIn != r.store.Dir() {
		t.Errorf("got %v and %+v", s.Settings, s.Source)
	}
}

func TestASmallBundleCannotCostMuch(t *testing.T) {
	r := newRig(t)
	empty := []objects.Object{{Type: manifestType, Data: []byte(`{}`)}}
	r.refuse(encodeRecords(t, empty, strings.NewReader("t\xff\xff\xff\xff\xff\xff\xff\xff\x7f")), "expands")
	r.refuse(encodeRecords(t, empty, strings.NewReader(strings.Repeat("g\x00", 1<<20))), "expands")
	large := objects.Object{Type: objects.Message, Data: bytes.Repeat([]byte(" "), 4<<20)}
	ids, _ := json.Marshal(slices.Repeat([]objects.ID{objects.Sum(large.Type, large.Data)}, 1000))
	r.refuse(forgery{commit: `{"messages":{"append":` + string(ids) + `}}`, objects: []objects.Object{large}}.encode(t), "longer")
}

func TestABundleThatCompressesTooWellIsPadded(t *testing.T) {
	var file bytes.Buffer
	w, err := newBundleWriter(&file)
	const work = freeWork + 5000*workPerByte
	if err := cmp.Or(err, w.writeRecord(manifestType, []byte(`{}`)), w.writeRecord(objects.Text, make([]byte, freeBytes+1<<20)), w.finish(work)); err != nil {
		t.Fatal(err)
	}
	got, err := unpack(t.Context(), &file, objects.Memory())
	if err != nil || len(got.objects) != 1 || freeWork+workPerByte*got.size < work {
		t.Errorf("unpack = %+v, %v", got, err)
	}
}

// Both inputs get a right hash, or the reader would never look at them.
func FuzzBundle(f *testing.F) {
	for _, seed := range malformedForgeries() {
		f.Add(seed.commit, []byte("j\x02{}t\x01x"))
	}
	f.Add(fmt.Sprintf(`{"suspended":false,"fell_back":0,"changes":[{"id":%q,"call_id":"c","action":"drop","nth":0}],"sent":true}`, idOf(forgedResult)), []byte{})
	f.Fuzz(func(t *testing.T, commit string, stream []byte) {
		for _, file := range [][]byte{forgery{commit: commit}.encode(t), encodeRecords(t, nil, bytes.NewReader(stream))} {
			repo := &branch.Repo{Store: objects.Memory()}
			done, err := Import{Allowed: allowed}.Run(t.Context(), repo.Store, bytes.NewReader(file))
			if err != nil {
				if refs, _ := repo.Snapshot().Refs(""); len(refs) > 0 {
					t.Fatalf("%v, and yet it wrote %v", err, refs)
				}
				continue
			}
			for _, arrival := range done.Branches {
				s, err := repo.OpenExisting(arrival.Name)
				if err != nil || s.Source.Path != "" || s.Settings["judge"] != "" || s.Export(io.Discard) != nil {
					t.Fatalf("it accepted %+v: %v", s, err)
				}
				_ = s.Write(io.Discard, transcript.AsAnthropic, nil)
			}
		}
	})
}
