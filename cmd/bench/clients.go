package main

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A client is one way of sending requests to the proxy.
type client struct {
	name   string
	format api
	header http.Header
	// protectsAll says that the settings let nothing be hidden. Otherwise something must be.
	protectsAll bool
	// start returns the function that makes each body in turn.
	start    func() (next func() []byte)
	requests int
	// pause lets the proxy store a request that is mostly new, as it would while the model thinks.
	pause time.Duration
	limits
}

func (c client) settings() []string {
	if c.protectsAll {
		return []string{"JEVCTX_PROTECT=read,bash,edit"}
	}
	return nil
}

const smallRequest = 20e3

func clients() []client {
	var all []client
	for _, format := range apis {
		swept := stepping("1 MB, "+format.name+", swept", format, 1e6)
		swept.maxRatio = 0.5
		whole := swept
		whole.name = "1 MB, " + format.name + ", nothing hidden"
		whole.protectsAll = true
		all = append(all, whole, swept)
	}
	small := stepping("20 KB, one more step", apis[0], smallRequest)
	small.protectsAll = true
	return append(all,
		small, stepping("10 MB, one more step", apis[0], 10e6), claudeCode(), codex(),
		newEachTime("1 MB", 1e6), newEachTime("10 MB", 10e6), clockInPrompt(), forking())
}

// stepping adds one step to its conversation for each request.
func stepping(name string, format api, size int) client {
	start := func() func() []byte { return newConversation(format, 1, size).next }
	return client{name: name, format: format, start: start, requests: 101}
}

// claudeCode moves a cache marker to its last message, and sends a long system prompt and tools after the messages.
func claudeCode() client {
	const marker = `,"cache_control":{"type":"ephemeral"}`
	words := strings.Repeat(`Use this with care, and \"quote\" each path.\n`, 70)
	tools := strings.Repeat(`{"name":"tool","description":"`+words+`","input_schema":{"type":"object"}},`, 20)
	format := apis[0]
	format.request = fill(format.request,
		`"tools":[`, `"system":[{"type":"text","text":"`+strings.Repeat(words, 5)+`"`+marker+`}],"tools":[`+tools)

	c := stepping("1 MB, as Claude Code sends it", format, 1e6)
	c.header = http.Header{"X-Claude-Code-Session-Id": {"s"}, "X-Claude-Code-Request-Class": {"main"}}
	c.start = func() func() []byte {
		talk := newConversation(format, 1, 1e6)
		return func() []byte {
			return bytes.Replace(talk.next(), []byte(`}]}],"system"`), []byte(marker+`}]}],"system"`), 1)
		}
	}
	return c
}

// codex compresses its requests.
func codex() client {
	c := stepping("1 MB, as Codex sends it", apis[1], 1e6)
	c.header = http.Header{"Thread-Id": {"s"}, "Content-Encoding": {"zstd"}}
	return c
}

// newEachTime sends only first requests, each of which is swept.
func newEachTime(name string, size int) client {
	seed := uint64(0)
	next := func() []byte {
		seed += 10_000
		return newConversation(apis[0], seed, size).next()
	}
	return client{
		name: name + ", a first request", format: apis[0], requests: 7, pause: 100 * time.Millisecond,
		start: func() func() []byte { return next },
	}
}

// clockInPrompt changes its first message for each request, and so amends its branch.
func clockInPrompt() client {
	start := func() func() []byte {
		talk := newConversation(apis[0], 1, 1e6)
		return func() []byte {
			talk.messages[0] = []byte(fill(talk.prompt, "$TEXT", fmt.Sprintf(`"It is %d o'clock."`, len(talk.messages))))
			return talk.next()
		}
	}
	return client{name: "1 MB, amended", format: apis[0], start: start, requests: 21, pause: 50 * time.Millisecond}
}

// forking goes back to its first request each time, and takes two other steps from there.
func forking() client {
	start := func() func() []byte {
		talk := newConversation(apis[0], 1, 1e6)
		shared := slices.Clip(talk.messages)
		return func() []byte {
			isFirst := talk.seed == 1
			talk.seed++
			if isFirst {
				return talk.body()
			}
			talk.messages = shared
			talk.next()
			return talk.next()
		}
	}
	return client{name: "1 MB, forked", format: apis[0], start: start, requests: 21, pause: 50 * time.Millisecond}
}
