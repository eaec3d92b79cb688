package branch

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

// Whatever a client does between two requests, what is taken over from the first must not change the second.
func TestABodyReadsAndEditsTheSameAfterAnyOther(t *testing.T) {
	envelopes := []string{
		`{"model":"m","system":"s","messages":[LIST],"n":COUNT}`, `{"n":COUNT, "messages": [LIST], "system": [{"type":"text","text":"s"}]}`,
		`{"messages":[LIST],"system":"s","tools":[{"name":"read"}]}`, "\ufeff[LIST]\r\n",
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		envelope, separator := envelopes[seed%4], []string{",", ", ", ",\n\t"}[seed%3]
		messages, edits := []string{`{"role":"user","content":"go"}`}, Edits{}
		var outlines []Outline
		var edited Edited
		for step := range 30 {
			switch at := random.IntN(len(messages)); random.IntN(6) {
			case 0:
				messages = messages[:at+1]
			case 1:
				messages[at] = strings.Replace(messages[at], `{"role"`, `{ "role"`, 1)
			default:
				id := random.IntN(12)
				messages = append(messages,
					fmt.Sprintf(`{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"s%d"},{"type":"tool_use","id":"%d","name":"read","input":{}}]}`, step, id),
					fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"%d","content":"text %[1]d"}]}`, id))
			}
			data := []byte(strings.NewReplacer("LIST", strings.Join(messages, separator), "COUNT", fmt.Sprint(step/3)).Replace(envelope))
			body, _, err := ReadBody(data, outlines...)
			fresh, _, freshErr := ReadBody(data)
			if err != nil || freshErr != nil || !reflect.DeepEqual(body, fresh) {
				t.Fatalf("seed %d, step %d: the body reads differently: %v, %v\n%s", seed, step, err, freshErr, data)
			}
			if items := newLive(body.asState()).items; random.IntN(4) == 0 {
				if item := &items[random.IntN(len(items))]; item.Kind == transcript.Result || item.Kind == transcript.Thinking {
					edits = maps.Clone(edits)
					edits[editKey(item)] = transcript.Edit{Text: "short", Drop: item.Kind == transcript.Thinking}
				}
			}
			want, freshErr := fresh.Edit(edits, Edited{})
			edited, err = body.Edit(edits, edited)
			got := slices.Concat(edited.Start, data[edited.RestOffset:])
			if err != nil || freshErr != nil || !bytes.Equal(got, slices.Concat(want.Start, data[want.RestOffset:])) {
				t.Fatalf("seed %d, step %d: the body is edited differently: %v, %v\n%s", seed, step, err, freshErr, got)
			}
			// The proxy uses a body's memory again.
			outlines = append(outlines, body.Outline)
			clear(data)
		}
	}
}

func TestAStoredMessageHasNoCacheMarker(t *testing.T) {
	const marker = `,"cache_control":{"type":"ephemeral"}`
	for sent, stored := range map[string]string{
		`{"role":"user","content":[{"type":"text","text":"a"` + marker + `}]}`:                                    `{"role":"user","content":"a"}`,
		`{"role":"user","content":[{"type":"text","text":"a","citations":[]` + marker + `}]}`:                     `{"role":"user","content":[{"type":"text","text":"a","citations":[]}]}`,
		`{"content":[{"type":"tool_result","content":[{"type":"text","text":"a"` + marker + `}]` + marker + `}]}`: `{"content":[{"type":"tool_result","content":"a"}]}`,
		`{"content":[{"type":"tool_use","input":{"a":1` + marker + `}` + marker + `}]}`:                           `{"content":[{"type":"tool_use","input":{"a":1` + marker + `}}]}`,
		"{\r\n \"role\": \"tool\"" + marker + "\r\n}":                                                             `{"role":"tool"}`,
		`"system": [{"type":"text","text":"s"` + marker + `}]`:                                                    `{"role":"system","content":"s"}`,
	} {
		if got := transcript.CanonicalMessage([]byte(sent)); string(got) != stored {
			t.Errorf("%s is stored as %s", sent, got)
		}
	}
}
