package main

import (
	"slices"
	"time"
)

// noSlower is the target beside another build.
var noSlower = limits{maxRatio: 1.1}

const otherBuild = "the other build"

// comparesBuilds reports whether rows are measured beside another build of jevctx, in place of their usual rivals.
func (b *bench) comparesBuilds() bool { return b.Against != "" }

// asOtherBuild runs a function for which the other build is the one measured.
func (b *bench) asOtherBuild(run func()) {
	own := b.Binary
	b.Binary = b.Against
	run()
	b.Binary = own
}

// compareBuilds prints a row for the same job in both builds.
func (b *bench) compareBuilds(name string, setUp func() job) {
	ours := setUp()
	var theirs job
	b.asOtherBuild(func() { theirs = setUp() })
	costs := b.measure(ours, theirs)
	versus(name, costs[0], otherBuild, costs[1], noSlower).print()
}

// compareProxies prints a row for the time that each build's proxy adds to the same requests.
func (b *bench) compareProxies(name string, c client) {
	var ours, theirs time.Duration
	times := map[string][]time.Duration{}
	next := c.start()
	timed := func(url string, body []byte) time.Duration {
		taken, _ := b.post(url, c.header, body)
		time.Sleep(c.pause)
		return taken
	}
	memory := b.proxied(c.format, c.settings(), func(direct, own string) {
		b.asOtherBuild(func() {
			b.proxied(c.format, c.settings(), func(_, other string) {
				// A proxy stores a request after it has answered, which slows whatever comes next. So they take turns to go first.
				proxies := []string{own, other}
				for range 2 * c.requests {
					body := next()
					for _, proxy := range proxies {
						times[direct] = append(times[direct], timed(direct, body))
						times[proxy] = append(times[proxy], timed(proxy, body))
					}
					slices.Reverse(proxies)
				}
				ours = median(times[own]) - median(times[direct])
				theirs = median(times[other]) - median(times[direct])
			})
		})
	})
	versus(name, cost{ours, memory}, otherBuild, cost{time: theirs}, noSlower).print()
}

// oncePerBuild remembers what a function makes for each build, so that neither meets the other's caches.
func oncePerBuild[T any](b *bench, create func() T) func() T {
	made := map[string]T{}
	return func() T {
		if _, found := made[b.Binary]; !found {
			made[b.Binary] = create()
		}
		return made[b.Binary]
	}
}
