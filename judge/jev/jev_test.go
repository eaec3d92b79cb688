package jev_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

type numbered struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

func nouls(count int, text func(int) string) []jev.Question {
	questions := make([]jev.Question, count)
	for i := range questions {
		questions[i] = jev.Noul(numbered{i, text(i)}, "yes", "no")
	}
	return questions
}

func short(int) string { return "text" }

// echoServer answers each question with its number, in ten-thousandths.
func echoServer(t *testing.T) *jevtest.Server {
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer {
		number, _ := strconv.Atoi(q.Field("number"))
		return jevtest.Answer{Noul: float64(number) / 1e4}
	})
	return server
}

func unanswered(t *testing.T, result jev.Result) (missing []int) {
	t.Helper()
	for i, answer := range result.Answers {
		if answer == nil {
			missing = append(missing, i)
		} else if answer.Noul != float64(i)/1e4 {
			t.Fatalf("question %d got the answer %v", i, answer.Noul)
		}
	}
	return missing
}

func newClient(t *testing.T, config jev.Config) *jev.Client {
	t.Helper()
	client, err := jev.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func failure(t *testing.T, err error, want jev.Cause) *jev.Error {
	t.Helper()
	got, ok := errors.AsType[*jev.Error](err)
	if !ok || got.Cause != want {
		t.Fatalf("got the error %v, want %q", err, want)
	}
	return got
}

func TestThreeKindsOfQuestion(t *testing.T) {
	server := jevtest.New(t)
	server.Answer(func(jevtest.Question) jevtest.Answer {
		return jevtest.Answer{Noul: 0.9, Choice: "alpha", Score: 1.25, Confidence: 0.8}
	})
	result, err := server.Client().Ask(t.Context(), "a <task> & more", []jev.Question{
		jev.Noul("Is it?", "yes", ""),
		jev.Choice("Which?", jev.Option{Label: "zeta", Description: "last"}, jev.Option{Label: "alpha"}),
		jev.Score("How much?", "none", "some", "all"),
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(*result.Answers[0], *result.Answers[1], *result.Answers[2]),
		"{0.9  0 0 []} {0 alpha 0 0.8 [0.1 0.9]} {0  1.25 0.8 [0 0.75 0.25]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	want := `{"model":"jev-latest","state":"a <task> & more","questions":{` +
		`"q0":{"type":"noul","instructions":"Is it?","criteria":{"true":"yes"}},` +
		`"q1":{"type":"choice","instructions":"Which?","criteria":{"zeta":"last","alpha":null}},` +
		`"q2":{"type":"score","instructions":"How much?","criteria":["none","some","all"]}}}` + "\n"
	if server.Sent() != want {
		t.Errorf("sent %s", server.Sent())
	}
	if u := result.Usage; u.Model != jevtest.Model || u.Requests != 1 || u.InputTokens < 270 || u.Latency <= 0 ||
		fmt.Sprintf("%.3f", u.Fee*1e6/float64(u.InputTokens)) != "0.042" {
		t.Errorf("usage is %+v", u)
	}
}

func TestBatchesFitTheLimitsAndMatchThePreview(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, questions := range map[string][]jev.Question{
		"commit hashes": nouls(2000, func(int) string { return fmt.Sprintf("%020x%020x", random.Uint64(), random.Uint64()) }),
		"Chinese":       nouls(60, func(int) string { return strings.Repeat("测试失败了", 180) }),
		"mixed sizes":   nouls(100, func(int) string { return strings.Repeat("\"\x01é\xff ", random.IntN(2500)) }),
	} {
		server := echoServer(t)
		previews, _ := server.Client().Preview("task", questions)
		if len(server.Requests()) > 0 {
			t.Fatal("a preview made a request")
		}
		result, err := server.Client().Ask(t.Context(), "task", questions)
		if err != nil || unanswered(t, result) != nil || result.Requests != len(previews) {
			t.Errorf("%s: %d requests for %d batches, error %v", name, result.Requests, len(previews), err)
		}
		for _, request := range server.Requests() {
			if !slices.ContainsFunc(previews, func(body []byte) bool { return string(body) == request.Body }) {
				t.Errorf("%s: request %d was not in the preview", name, request.Number)
			}
		}
	}
}

func TestBatchesRunInParallel(t *testing.T) {
	server := echoServer(t)
	server.Delay(200 * time.Millisecond)
	if _, err := server.Client().Ask(t.Context(), "task", nouls(64*20, short)); err != nil || server.Busiest() < 4 || server.Busiest() > 16 {
		t.Errorf("%d requests at once, error %v", server.Busiest(), err)
	}
}

func TestEveryFaultIsNamedAndAnswersNothing(t *testing.T) {
	questions := map[string]jev.Question{
		"noul": jev.Noul("private words", "y", "n"), "choice": jev.Choice("private words", jev.Option{Label: "a"}), "score": jev.Score("private words", "a", "b"),
	}
	for fault, cause := range jevtest.Faults() {
		for kind, question := range questions {
			if kind != "noul" && cause != "invalid answer" {
				continue
			}
			t.Run(string(fault)+" "+kind, func(t *testing.T) {
				t.Parallel()
				server := jevtest.New(t)
				server.Fail(fault)
				config := server.Config()
				config.Timeout = 600 * time.Millisecond
				result, err := newClient(t, config).Ask(t.Context(), "task", []jev.Question{question, question})
				got := failure(t, err, cause)
				if result.Answers[0] != nil || result.Answers[1] != nil {
					t.Error("a question was answered")
				}
				if text := got.Error() + got.Hint(); strings.Contains(text, jevtest.Key) || strings.Contains(text, "private words") {
					t.Errorf("the error leaks: %s", text)
				}
				if (fault == jevtest.Redirect || fault == jevtest.BadKey || fault == jevtest.RateLimitLong) && len(server.Requests()) != 1 {
					t.Errorf("%d requests were made", len(server.Requests()))
				}
			})
		}
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for _, fault := range []jevtest.Fault{jevtest.RateLimit, jevtest.Overloaded, jevtest.CutBody, jevtest.Disconnect} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			server := echoServer(t)
			server.FailWhen(func(r jevtest.Request) jevtest.Fault {
				return map[int]jevtest.Fault{1: fault}[r.Number]
			})
			result, err := server.Client().Ask(t.Context(), "task", nouls(3, short))
			if err != nil || unanswered(t, result) != nil || result.Requests != 2 {
				t.Errorf("%d requests, error %v", result.Requests, err)
			}
		})
	}
}

func TestASizeErrorSplitsTheBatch(t *testing.T) {
	server := echoServer(t)
	server.Limit(600, 900)
	result, err := server.Client().Ask(t.Context(), "task", nouls(100, func(i int) string {
		return strings.Repeat("word ", map[int]int{7: 500}[i]+20)
	}))
	_ = failure(t, err, "a question is too large")
	if missing := unanswered(t, result); !slices.Equal(missing, []int{7}) {
		t.Errorf("unanswered: %v", missing)
	}
}

func TestAFirewallCostsOnlyWhatItBlocks(t *testing.T) {
	server := echoServer(t)
	server.FailWhen(func(r jevtest.Request) jevtest.Fault {
		return map[bool]jevtest.Fault{true: jevtest.Firewall}[strings.Contains(r.Body, "blocked")]
	})
	questions := nouls(200, func(i int) string { return map[int]string{3: "blocked", 150: "blocked"}[i] })
	result, err := server.Client().Ask(t.Context(), "task", questions)
	_ = failure(t, err, "a firewall blocked the content")
	if missing := unanswered(t, result); !slices.Equal(missing, []int{3, 150}) {
		t.Errorf("unanswered: %v", missing)
	}
	if result, _ = server.Client().Ask(t.Context(), "blocked", questions); result.Requests > 40 {
		t.Errorf("a blocked state took %d requests", result.Requests)
	}
}

func TestEveryOutboundFieldIsRedacted(t *testing.T) {
	const secret = "password=hunter2"
	server := jevtest.New(t)
	server.Answer(func(q jevtest.Question) jevtest.Answer { return jevtest.Answer{Choice: q.Labels[1]} })
	nested := map[string]any{
		"headers": map[string]any{"Authorization": []string{"hunter2"}}, secret: []any{secret, 4111111111111111}, "own": "use " + jevtest.Key,
	}
	result, err := server.Client().Ask(t.Context(), nested, []jev.Question{
		jev.Choice(secret, jev.Option{Label: "a@example.com", Description: secret}, jev.Option{Label: "b@example.com"}),
		jev.Noul(nested, secret, secret),
		jev.Score(secret, secret, secret),
	})
	if err != nil || result.Answers[0].Choice != "b@example.com" {
		t.Fatalf("got %+v, %v", result.Answers[0], err)
	}
	for _, leak := range []string{"hunter2", "example.com", "4111", jevtest.Key} {
		if strings.Contains(server.Sent(), leak) {
			t.Errorf("%s was sent: %s", leak, server.Sent())
		}
	}
}

func TestMalformedQuestionsAreNotSent(t *testing.T) {
	server := jevtest.New(t)
	for i, question := range []jev.Question{{}, jev.Choice("?"), jev.Choice("?", make([]jev.Option, 256)...), jev.Score("?", "one"), jev.Noul(nil, "", "")} {
		if _, err := server.Client().Ask(t.Context(), "task", []jev.Question{question}); err == nil || server.Sent() != "" {
			t.Errorf("question %d: error %v, sent %q", i, err, server.Sent())
		}
	}
}

func TestAPauseOutlastsTheClient(t *testing.T) {
	for fault, calls := range map[jevtest.Fault]int{jevtest.BadKey: 1, jevtest.NoCredit: 1, jevtest.RateLimitLong: 1, jevtest.Invalid: 3} {
		server := jevtest.New(t)
		server.Fail(fault)
		config := server.Config()
		config.PauseDir = t.TempDir()
		ask := func(config jev.Config) error {
			_, err := newClient(t, config).Ask(t.Context(), "task", nouls(1, short))
			return err
		}
		for call := range calls + 2 {
			if got := failure(t, ask(config), jevtest.Faults()[fault]); got.Paused != (call >= calls) {
				t.Errorf("%s: call %d gave %v", fault, call, got)
			}
		}
		if len(server.Requests()) != calls {
			t.Errorf("%s: %d requests", fault, len(server.Requests()))
		}
		other := config
		other.Key = "another-key"
		if err := newClient(t, other).Ready(); err != nil {
			t.Errorf("%s: another key is paused too: %v", fault, err)
		}
		server.Fail(jevtest.None)
		if err := errors.Join(newClient(t, config).Resume(), ask(config)); err != nil {
			t.Errorf("%s: %v", fault, err)
		}
	}
}

func TestOneRefusedTextIsNoOutage(t *testing.T) {
	for _, c := range []struct {
		fault     jevtest.Fault
		questions int
		pauses    bool
	}{{jevtest.Firewall, 2, false}, {jevtest.TooLarge, 2, false}, {jevtest.Firewall, 60, true}} {
		server := jevtest.New(t)
		server.Fail(c.fault)
		config := server.Config()
		config.PauseDir = t.TempDir()
		client := newClient(t, config)
		for range 4 {
			_, _ = client.Ask(t.Context(), "task", nouls(c.questions, short))
		}
		if last, _ := client.LastFailure(); last == nil || (client.Ready() != nil) != c.pauses {
			t.Errorf("%+v: the last failure is %v, and Ready gives %v", c, last, client.Ready())
		}
	}
}

func TestCancellingIsNoOutage(t *testing.T) {
	config := jevtest.New(t).Config()
	config.PauseDir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 5 {
		if _, err := newClient(t, config).Ask(ctx, "task", nouls(1, short)); failure(t, err, "canceled").Paused {
			t.Fatal(err)
		}
	}
}

func TestWithoutAKey(t *testing.T) {
	_ = failure(t, newClient(t, jev.Config{BaseURL: jev.DefaultBaseURL}).Ready(), "no API key")

	server := jevtest.New(t)
	client := newClient(t, jev.Config{BaseURL: server.URL})
	_, err := client.Check(t.Context())
	_ = failure(t, err, "no API key")
	server.RequireKey("")
	if _, err := client.Check(t.Context()); err != nil || server.Requests()[1].Header.Get("Authorization") != "" {
		t.Errorf("a server that needs no key: %v", err)
	}
}
