package jevtest_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

func TestTheSchemaIsEnforced(t *testing.T) {
	server := jevtest.New(t)
	const valid = `{"model":"jev-latest","state":"s","questions":{"q":{"type":"noul","instructions":"i"}}}`
	for _, c := range []struct {
		from, to string
		status   int
	}{
		{"", "", 200},
		{"", "\ufeff", 400},
		{`"s"`, "\"\xff\"", 400},
		{`"s"`, "null", 422},
		{`"s"`, `"s","extra":1`, 400},
		{`"s"`, strings.Repeat("[", 64) + strings.Repeat("]", 64), 400},
		{`"s"`, `"` + strings.Repeat("ab", 32_000) + `"`, 400},
		{"latest", "0.0.1", 400},
		{`"q"`, `""`, 400},
		{`"i"`, "null", 422},
		{`"i"`, `"i","criteria":{"maybe":"x"}`, 422},
		{`"noul"`, `"choice"`, 422},
		{`"noul"`, `"choice","criteria":{"a":null}`, 200},
		{`"noul"`, `"score","criteria":["a",null]`, 422},
		{`"noul"`, `"score","criteria":["a",{"b":1}]`, 200},
	} {
		request, _ := http.NewRequest(http.MethodPost, server.URL+"/v1/systemone", strings.NewReader(strings.Replace(valid, c.from, c.to, 1)))
		request.Header = http.Header{"Authorization": {"Bearer " + jevtest.Key}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != c.status {
			t.Errorf("with %.40q for %q the status is %d, want %d", c.to, c.from, response.StatusCode, c.status)
		}
	}
}
