package logs

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

func TestJevAddsLinesAndNeverRemovesAnError(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		if strings.Contains(q.Field("output"), "TestCase333 ") {
			return jevtest.Answer{Noul: 0.9}
		}
		return jevtest.Answer{}
	})
	got := Select(passingTests(0, 700)+failures["go test"]+passingTests(700, 800), Options{})
	usage, err := got.Rate(t.Context(), server.Client(), Rating{Threshold: 0.15})
	text := shown(got)
	if err != nil || usage.Requests == 0 || !strings.Contains(text, "TestCase333 ") || !strings.Contains(text, failures["go test"]) || len(got.Kept) > 30 {
		t.Errorf("after %d requests and error %v, kept:\n%s", usage.Requests, err, text)
	}
}

func TestJevCannotOverrunTheBudget(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(jevtest.Question) jevtest.Answer { return jevtest.Answer{Noul: 1} })
	got := Select(passingTests(0, 200)+failures["go test"]+passingTests(0, 200), Options{Budget: 2000})
	_, err := got.Rate(t.Context(), server.Client(), Rating{})
	if text := shown(got); err != nil || len(text) > 2000 || !strings.Contains(text, failures["go test"]) {
		t.Errorf("error %v, kept:\n%s", err, text)
	}
}

func TestSecretsThatSpanLinesAreNotSent(t *testing.T) {
	server := jevtest.New(t)
	const body = "TWFkZVVwS2V5Qm9keUZvclRlc3RzT25seU1hZGVVcEtleUJvZHlGb3JUZXN0c09u"
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(body+"\n", 25) + "-----END PRIVATE KEY-----\n"
	got := Select(passingTests(0, 50)+key+passingTests(0, 50), Options{})
	if _, err := got.Rate(t.Context(), server.Client(), Rating{}); err != nil || server.Sent() == "" || strings.Contains(server.Sent(), body[:20]) {
		t.Errorf("error %v, sent %.300s", err, server.Sent())
	}
}

func TestALogThatIsNotHeldWholeIsNotSent(t *testing.T) {
	server := jevtest.New(t)
	got := Select(passingTests(0, windowPieces), Options{})
	before := got.Kept
	if _, err := got.Rate(t.Context(), server.Client(), Rating{}); !errors.Is(err, errTooLong) || server.Sent() != "" || !reflect.DeepEqual(got.Kept, before) {
		t.Errorf("error %v, sent %.300s", err, server.Sent())
	}
}
