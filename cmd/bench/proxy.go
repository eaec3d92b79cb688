package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// answer is an upstream that answers at once. The query may ask it to stream so many events first.
func (format api) answer(w http.ResponseWriter, r *http.Request) {
	size, _ := io.Copy(io.Discard, r.Body)
	w.Header().Set("Received", fmt.Sprint(size))
	events, _ := strconv.Atoi(r.URL.Query().Get("events"))
	if events > 0 {
		w.Header().Set("Content-Type", "text/event-stream")
		for range events {
			fmt.Fprint(w, textEvent)
			_ = http.NewResponseController(w).Flush()
		}
		fmt.Fprint(w, "data: ")
	}
	fmt.Fprint(w, fill(format.usage, "$TOKENS", fmt.Sprint(size/4)))
}

const textEvent = `event: content_block_delta
data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a few words "}}

`

// proxied runs a proxy with some settings, and returns its peak memory.
func (b *bench) proxied(format api, settings []string, use func(direct, proxy string)) (memory int64) {
	upstream := httptest.NewServer(http.HandlerFunc(format.answer))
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
func (b *bench) post(url string, header http.Header, body []byte) (_ time.Duration, pruned bool) {
	if header.Get("Content-Encoding") == "zstd" {
		body = zstd.EncodeTo(nil, body)
	}
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	b.check(err)
	maps.Copy(request.Header, header)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	b.check(err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		b.check(fmt.Errorf("the proxy answered %s: %s", response.Status, answer))
	}
	return time.Since(start), response.Header.Get("Received") != fmt.Sprint(len(body))
}

// nodeInProcess returns the median time that Node, once it has warmed up, takes to parse and print a body.
func (b *bench) nodeInProcess(body []byte) (typical time.Duration) {
	const script = `const text = require("fs").readFileSync(process.argv[1], "utf8");
const times = Array.from({ length: 100 }, () => {
  const start = process.hrtime.bigint();
  JSON.stringify(JSON.parse(text));
  return Number(process.hrtime.bigint() - start);
});
console.log(times.sort((a, b) => a - b)[50]);`
	_, err := fmt.Sscan(b.output("node", "-e", script, b.file("body.json", body)), &typical)
	b.check(err)
	return typical
}

func (b *bench) proxy() {
	for _, c := range clients() {
		b.addedTime(c)
	}
	b.streamedReply(100)
	b.streamedReply(10_000)
	b.manyConversations()
	b.sharedPrompt()
	b.withoutProxy()
}

// addedTime compares the median request through the proxy with the median one that goes direct.
func (b *bench) addedTime(c client) {
	name := "proxy's added time, " + c.name
	if !b.Only.MatchString(name) {
		return
	}
	if b.comparesBuilds() {
		b.compareProxies(name, c)
		return
	}
	next := c.start()
	var without, with []time.Duration
	memory := b.proxied(c.format, c.settings(), func(direct, proxy string) {
		for range c.requests {
			body := next()
			plain, _ := b.post(direct, c.header, body)
			proxied, pruned := b.post(proxy, c.header, body)
			if pruned == c.protectsAll {
				b.check(fmt.Errorf("%s: the request was pruned: %v", name, pruned))
			}
			without = append(without, plain)
			with = append(with, proxied)
			time.Sleep(c.pause)
		}
	})
	added := cost{median(with) - median(without), memory}
	versus(name, added, inProcess, cost{time: b.nodeInProcess(next())}, c.limits).print()
}

const inProcess = "Node parsing and printing in process"

func (b *bench) streamedReply(events int) {
	name := fmt.Sprintf("proxy, a streamed reply of %d events", events)
	if !b.Only.MatchString(name) {
		return
	}
	talk := newConversation(apis[0], 1, smallRequest)
	query := fmt.Sprint("?events=", events)
	var without, with []time.Duration
	memory := b.proxied(apis[0], nil, func(direct, proxy string) {
		for range 21 {
			body := talk.next()
			plain, _ := b.post(direct+query, nil, body)
			proxied, _ := b.post(proxy+query, nil, body)
			without = append(without, plain)
			with = append(with, proxied)
		}
	})
	versus(name, cost{median(with), memory}, "going direct", cost{time: median(without)}, limits{}).print()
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
				talk := newConversation(apis[0], seed, 1e6)
				for range 25 {
					b.post(proxy, nil, talk.next())
				}
			})
		}
		all.Wait()
	})
	row{name: name, memory: memory, limits: limits{maxMemory: 200e6}}.print()
}

// sharedPrompt compares a request to a proxy that has seen many runs of one task with one to a proxy that has seen few.
func (b *bench) sharedPrompt() {
	const name = "proxy, after 10,000 conversations that share a first prompt"
	if !b.Only.MatchString(name) {
		return
	}
	runs := 0
	// Each run has two requests: the shared prompt, and then a step of its own.
	run := func(url string) (total time.Duration) {
		runs++
		talk := &conversation{api: apis[0], seed: uint64(runs)}
		talk.addPrompt("Find the failing test, and fix it.")
		first, _ := b.post(url, nil, talk.body())
		second, _ := b.post(url, nil, talk.next())
		return (first + second) / 2
	}
	var early, late []time.Duration
	memory := b.proxied(apis[0], nil, func(_, used string) {
		for range 10_000 {
			run(used)
		}
		b.proxied(apis[0], nil, func(_, fresh string) {
			for range 101 {
				early = append(early, run(fresh))
				late = append(late, run(used))
			}
		})
	})
	versus(name, cost{median(late), memory}, "at first", cost{time: median(early)}, limits{maxRatio: 1.5}).print()
}
