package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/objects/testhome"
)

// startProxy returns the base URL of a new proxy, and a function that kills it.
func (r *rig) startProxy(upstream string) (base string, kill func()) {
	command := exec.Command("jevctx", "proxy", "--upstream", upstream)
	command.Dir, command.Env = r.folder, testhome.Env(r.dir, "JEVCTX_STORE="+r.store, "JEVCTX_BUDGET=3000", "JEVCTX_BUFFER=1")
	stdout, err := command.StdoutPipe()
	r.check(err)
	r.check(command.Start())
	kill = sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	r.Cleanup(kill)
	base, err = bufio.NewReader(stdout).ReadString('\n')
	r.check(err)
	return strings.TrimSpace(base), kill
}

func fileOf(callID string) string {
	return strings.Repeat("a line of "+callID+" that says little\n", 200)
}

// Nearly every request is swept. Half of the kills fall at a random moment, and half the instant that a new marker is seen.
func TestAKilledProxyLosesNoTextThatAMarkerNames(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(15, 15))
	var mutex sync.Mutex
	named, atMarker := map[string]string{}, func() {}
	marker := regexp.MustCompile(`^\[jevctx hid .*\(id (\w+)\)\]`)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		mutex.Lock()
		defer mutex.Unlock()
		for _, message := range gjson.GetBytes(body, "messages").Array() {
			if found := marker.FindStringSubmatch(message.Get("content").Str); found != nil && named[found[1]] == "" {
				atMarker()
				named[found[1]] = message.Get("tool_call_id").Str
			}
		}
		fmt.Fprint(w, `{"usage":{"prompt_tokens":`, len(body)/4, `}}`)
	}))
	defer upstream.Close()

	messages := []byte(`{"role":"user","content":"Read on."}`)
	for round, calls := 0, 0; round < *killCount/2; round++ {
		base, kill := r.startProxy(upstream.URL)
		mutex.Lock()
		if atMarker = kill; round%2 == 0 {
			atMarker = func() {}
			time.AfterFunc(time.Duration(random.IntN(60_000))*time.Microsecond, kill)
		}
		mutex.Unlock()
		for range 20 {
			response, err := http.Post(base+"/chat/completions", "", bytes.NewReader(fmt.Appendf(nil, `{"model":"gpt-5.5","tools":[{"name":"read"}],"messages":[%s]}`, messages)))
			if err != nil {
				break
			}
			r.check(response.Body.Close())
			calls++
			id := fmt.Sprint("call_", calls)
			messages = fmt.Appendf(messages, `,{"role":"assistant","tool_calls":[{"id":%q,"function":{"name":"read","arguments":"{\"path\":\"%[1]s\"}"}}]},`+
				`{"role":"tool","tool_call_id":%[1]q,"content":%q}`, id, fileOf(id))
		}
		kill()
	}
	upstream.Close()

	r.must("fsck")
	r.must("gc")
	for id, callID := range named {
		if r.must("show", id) != fileOf(callID) {
			t.Errorf("the text of %s is lost", callID)
		}
	}
	if branches := gjson.Get(r.must("branch", "--json"), "#").Int(); len(named) < *killCount/4 || branches != 1 {
		t.Errorf("there were %d markers, on %d branches", len(named), branches)
	}
}

func TestOneWrappersEndLeavesAnothersProxyAlone(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	r := newRig(t)
	upstream := httptest.NewServer(http.NotFoundHandler())
	defer upstream.Close()
	// Each command prints its base URL, and lasts as long as its input.
	wrap := func() (answers func() bool, end func()) {
		command := exec.Command("jevctx", "wrap", "sh", "-c", "echo $OPENAI_BASE_URL; read line; true")
		command.Env = testhome.Env(r.dir, "PATH="+os.Getenv("PATH"), "OPENAI_BASE_URL="+upstream.URL, "ANTHROPIC_BASE_URL="+upstream.URL)
		stdin, inErr := command.StdinPipe()
		stdout, outErr := command.StdoutPipe()
		r.check(errors.Join(inErr, outErr, command.Start()))
		base, err := bufio.NewReader(stdout).ReadString('\n')
		r.check(err)
		answers = func() bool {
			response, err := http.Get(strings.TrimSpace(base) + "/models")
			return err == nil && response.Body.Close() == nil
		}
		return answers, func() { r.check(errors.Join(stdin.Close(), command.Wait())) }
	}
	firstAnswers, endFirst := wrap()
	secondAnswers, endSecond := wrap()
	defer endSecond()
	if endFirst(); firstAnswers() || !secondAnswers() {
		t.Error("a proxy outlived its command, or ended with another's")
	}
}
