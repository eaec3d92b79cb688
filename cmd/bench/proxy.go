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
)

// proxied runs a proxy with some settings before an upstream that answers at once, and returns the proxy's peak memory.
func (b *bench) proxied(format api, settings []string, use func(direct, proxy string)) (memory int64) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		w.Header().Set("Received", fmt.Sprint(size))
		fmt.Fprint(w, fill(format.usage, "$TOKENS", fmt.Sprint(size/4)))
	}))
	defer upstream.Close()
	proxy := exec.Command(b.Binary, "--store", b.path("store"), "proxy", "--upstream", upstream.URL)
	proxy.Env = append([]string{"HOME=" + b.dir, "USERPROFILE=" + b.dir}, settings...)
	proxy.Stderr = os.Stderr
	stdout, err := proxy.StdoutPipe()
	b.check(err)
	b.check(proxy.Start())
	base, err := bufio.NewReader(stdout).ReadString('\n')
	b.check(err)
	use(upstream.URL+format.path, strings.TrimSpace(base)+format.path)
	// The peak that a child reports at its end starts at its parent's, so Linux is asked while it runs.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", proxy.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &memory)
	b.check(proxy.Process.Kill())
	_ = proxy.Wait()
	return memory << 10
}

// post returns how long a request took, and whether it reached the upstream shorter.
func (b *bench) post(url string, body []byte) (_ time.Duration, pruned bool) {
	start := time.Now()
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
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
	for _, format := range apis {
		b.addedTime(format, "nothing hidden", []string{"JEVCTX_PROTECT=read,bash,edit"})
		b.addedTime(format, "swept", nil)
	}
	b.manyConversations()
}

// addedTime compares the median request through the proxy with the median one that goes direct.
func (b *bench) addedTime(format api, state string, settings []string) {
	const requests = 101
	name := "proxy's added time, 1 MB, " + format.name + ", " + state
	if !b.Only.MatchString(name) {
		return
	}
	talk := newConversation(format, 1)
	var without, with []time.Duration
	memory := b.proxied(format, settings, func(direct, proxy string) {
		for range requests {
			body := talk.next()
			plain, _ := b.post(direct, body)
			proxied, pruned := b.post(proxy, body)
			if pruned != (state == "swept") {
				b.check(fmt.Errorf("%s: the request was pruned: %v", name, pruned))
			}
			without = append(without, plain)
			with = append(with, proxied)
		}
	})
	slices.Sort(without)
	slices.Sort(with)
	added := cost{with[requests/2] - without[requests/2], memory}
	node := cost{time: b.nodeInProcess(talk.next())}
	versus(name, added, "Node parsing and printing in process", node, limits{maxRatio: 0.5}).print()
}

func (b *bench) manyConversations() {
	const name = "proxy, 20 conversations of 1 MB at once"
	if !b.Only.MatchString(name) {
		return
	}
	memory := b.proxied(apis[0], nil, func(_, proxy string) {
		var all sync.WaitGroup
		for seed := range uint64(20) {
			all.Go(func() {
				talk := newConversation(apis[0], seed)
				for range 25 {
					b.post(proxy, talk.next())
				}
			})
		}
		all.Wait()
	})
	row{name: name, memory: memory, limits: limits{maxMemory: 200e6}}.print()
}
