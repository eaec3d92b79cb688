package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jevctx/jevctx/branch/transcript/sample"
)

// A conversation starts at 1 MB, and grows by a call and its short result with each request.
type conversation struct {
	messages []byte
	calls    int
}

func newConversation(seed uint64) *conversation {
	return &conversation{messages: bytes.Join(sample.Messages(seed, 1e6), []byte(","))}
}

func (c *conversation) next() []byte {
	c.calls++
	c.messages = fmt.Appendf(c.messages, `,{"role":"assistant","content":[{"type":"tool_use","id":"next_%d","name":"bash","input":{"command":"true"}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"next_%[1]d","content":"ok"}]}`, c.calls)
	return fmt.Appendf(nil, `{"model":"claude-opus-5-6","max_tokens":4096,"messages":[%s],"tools":[{"name":"bash"},{"name":"read"}]}`, c.messages)
}

// proxied runs a proxy with some settings before an upstream that answers at once, and returns the proxy's peak memory.
func (b *bench) proxied(settings []string, use func(direct, proxy string)) (memory int64) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		w.Header().Set("Received", fmt.Sprint(size))
		fmt.Fprintf(w, `{"stop_reason":"tool_use","usage":{"input_tokens":0,"cache_read_input_tokens":%d,"output_tokens":20}}`, size/4)
	}))
	defer upstream.Close()
	proxy := exec.Command(b.Binary, "--store", b.path("store"), "proxy", "--upstream", upstream.URL)
	proxy.Env, proxy.Stderr = append([]string{"HOME=" + b.dir, "USERPROFILE=" + b.dir}, settings...), os.Stderr
	stdout, err := proxy.StdoutPipe()
	b.check(err)
	b.check(proxy.Start())
	base, err := bufio.NewReader(stdout).ReadString('\n')
	b.check(err)
	use(upstream.URL, strings.TrimSpace(base))
	// The peak that a child reports at its end starts at its parent's, so Linux is asked while it runs.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", proxy.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &memory)
	b.check(proxy.Process.Kill())
	_ = proxy.Wait()
	return memory << 10
}

// post returns how long a request took, and whether it reached the upstream shorter.
func (b *bench) post(base string, body []byte) (_ time.Duration, pruned bool) {
	start := time.Now()
	response, err := http.Post(base+"/v1/messages", "application/json", bytes.NewReader(body))
	b.check(err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		b.check(fmt.Errorf("the proxy answered %s: %s", response.Status, answer))
	}
	return time.Since(start), response.Header.Get("Received") != fmt.Sprint(len(body))
}

// nodeInProcess returns the median time that Node, once it has warmed up, takes to parse and print a body.
func (b *bench) nodeInProcess(body []byte) (median time.Duration) {
	const script = `const text = require("fs").readFileSync(process.argv[1], "utf8");
const times = Array.from({ length: 100 }, () => {
  const start = process.hrtime.bigint();
  JSON.stringify(JSON.parse(text));
  return Number(process.hrtime.bigint() - start);
});
console.log(times.sort((a, b) => a - b)[50]);`
	_, err := fmt.Sscan(b.output("node", "-e", script, b.file("body.json", body)), &median)
	b.check(err)
	return median
}

func (b *bench) proxy() {
	const requests = 101
	for _, c := range []struct {
		name     string
		settings []string
	}{{"proxy's added time, 1 MB request, nothing hidden", []string{"JEVCTX_PROTECT=read,bash,edit"}}, {"proxy's added time, 1 MB request, swept", nil}} {
		if !b.Only.MatchString(c.name) {
			continue
		}
		talk := newConversation(1)
		var without, with []time.Duration
		memory := b.proxied(c.settings, func(direct, proxy string) {
			for range requests {
				body := talk.next()
				plain, _ := b.post(direct, body)
				proxied, pruned := b.post(proxy, body)
				if pruned != (c.settings == nil) {
					b.check(fmt.Errorf("%s: the request was pruned: %v", c.name, pruned))
				}
				without, with = append(without, plain), append(with, proxied)
			}
		})
		slices.Sort(without)
		slices.Sort(with)
		added := cost{with[requests/2] - without[requests/2], memory}
		versus(c.name, added, "Node parsing and printing in process", cost{time: b.nodeInProcess(talk.next())}, limits{maxRatio: 1}).print()
	}

	if name := "proxy, 20 conversations of 1 MB at once"; b.Only.MatchString(name) {
		memory := b.proxied(nil, func(_, proxy string) {
			var all sync.WaitGroup
			for seed := range uint64(20) {
				all.Go(func() {
					talk := newConversation(seed)
					for range 25 {
						b.post(proxy, talk.next())
					}
				})
			}
			all.Wait()
		})
		row{name: name, memory: memory, limits: limits{maxMemory: 200e6}}.print()
	}
}
