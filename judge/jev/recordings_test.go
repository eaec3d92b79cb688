package jev

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

const recordings = "../../../shared/reference/jev-recordings"

func recording(t *testing.T, name string) gjson.Result {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(recordings, name))
	if err != nil {
		t.Skipf("the recordings of the real service are absent: %v", err)
	}
	var value any
	if err := yaml.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	if data, err = json.Marshal(value); err != nil {
		t.Fatal(err)
	}
	return gjson.ParseBytes(data)
}

func TestRecordedAnswersAreAccepted(t *testing.T) {
	pairs := [][2]gjson.Result{{recording(t, "triage.request.json"), recording(t, "triage.response.json").Get("body")}}
	for _, name := range []string{"noul-choice.yaml", "noul-history.yaml", "score.yaml"} {
		for _, exchange := range recording(t, name).Get("interactions").Array() {
			pairs = append(pairs, [2]gjson.Result{exchange.Get("request.parsed_body"), exchange.Get("response.parsed_body")})
		}
	}
	for _, pair := range pairs {
		for id, asked := range pair[0].Get("questions").Map() {
			question := Question{kind: asked.Get("type").Str, instructions: "?"}
			for label := range asked.Get("criteria").ForEach {
				question.options = append(question.options, Option{Label: label.String()})
			}
			q, err := new(encoder).question(0, question)
			if err != nil {
				t.Fatal(err)
			}
			want := pair[1].Get("answers." + id)
			body := `{"model":` + pair[1].Get("model").Raw + `,"usage":` + pair[1].Get("usage").Raw + `,"answers":{"q0":` + want.Raw + `}}`
			reply, failure := new(Client).decode([]byte(body), []*encoded{q}, 0)
			if failure != nil {
				t.Fatalf("%s: %v", id, failure)
			}
			got := reply.answers[0]
			if got.Noul != want.Get("noul").Num || got.Choice != want.Get("choice").Str || got.Score != want.Get("score").Num ||
				reply.usage.Model != "jev-1.13.0" || reply.usage.InputTokens != int(pair[1].Get("usage.input_tokens").Int()) {
				t.Errorf("%s: decoded %+v and %+v from %s", id, got, reply.usage, body)
			}
		}
	}
}

func TestRecordedErrorsAreNamed(t *testing.T) {
	for _, c := range []struct {
		file, status, body, key string
		want                    Cause
	}{
		{"bad-key-401.yaml", "interactions.0.response.status.code", "interactions.0.response.parsed_body", "some-key", badKey},
		{"missing_key.response.json", "status", "body", "", noKey},
		{"unknown_model.response.json", "status", "body", "some-key", rejected},
	} {
		recorded := recording(t, c.file)
		client := Client{config: Config{Key: c.key}}
		got := client.statusError(&http.Response{StatusCode: int(recorded.Get(c.status).Int())}, []byte(recorded.Get(c.body).Raw))
		if got.Cause != c.want || got.Detail != recorded.Get(c.body+".detail.message").Str {
			t.Errorf("%s: got %v", c.file, got)
		}
	}
}

func TestUsageOfCompatibleServers(t *testing.T) {
	for body, want := range map[string]Usage{
		`{"model":"typesafe/jev-1.13","usage":{"input_tokens":10,"cost":0.5}}`: {Model: "typesafe/jev-1.13", InputTokens: 10, Fee: 0.5},
		`{"model":"nimble","usage":{"input_tokens":null}}`:                     {Model: "nimble", InputTokens: 77},
		`{"model":"a\u001b[2Jb"}`:                                              {Model: "a [2Jb", InputTokens: 77},
	} {
		if got, _ := new(Client).decode([]byte(body), nil, 77); got.usage != want {
			t.Errorf("%s: got %+v", body, got.usage)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		milliseconds, after string
		want                time.Duration
	}{
		{"100", "5", 100 * time.Millisecond},
		{"", "1.5", 1500 * time.Millisecond},
		{"NaN", "-1", 0},
		{"", "1e300", time.Hour},
		{"", "Fri, 01 Jan 2100 00:00:00 GMT", time.Hour},
	} {
		if got := retryAfter(http.Header{"Retry-After-Ms": {c.milliseconds}, "Retry-After": {c.after}}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
