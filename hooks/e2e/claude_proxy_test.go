//go:build hosts && linux

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/hooks/internal/modeltest"
)

func (w *world) transcriptPaths() []string {
	paths, _ := filepath.Glob(filepath.Join(w.home, ".claude/projects/*-project/*.jsonl"))
	return paths
}

// transcript returns the file of the session's main conversation.
func (w *world) transcript() string {
	w.Helper()
	paths := w.transcriptPaths()
	if len(paths) != 1 {
		w.Fatalf("the transcripts are %q, want one", paths)
	}
	text, err := os.ReadFile(paths[0])
	w.must(err)
	return string(text)
}

// proxies returns the process ids of this world's private proxies.
func (w *world) proxies() (pids []int) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		command, _ := os.ReadFile(filepath.Join("/proc", process.Name(), "cmdline"))
		if bytes.HasPrefix(command, []byte(w.binary+"\x00")) && bytes.Contains(command, []byte("--proxy")) {
			pid, _ := strconv.Atoi(process.Name())
			pids = append(pids, pid)
		}
	}
	return pids
}

func (w *world) routed(way string) {
	w.Helper()
	w.contains("/jev", w.slash("/jev"), " "+way+": ")
	w.contains("doctor's route", w.diagnosis().Get("route.way").Str, way)
}

func TestClaudeProxyLeavesTheHostAsItWas(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		w.keepClaudeRunning()
		w.sweep()
		w.writeBuild(5000)
		w.contains("the log", w.lastOfTurn("build it", w.shell("build", "make build")).Results["build"].Text, "[jevctx")
		w.lacks("the host's history", w.transcript(), "[jevctx hid", "compact_boundary")
		w.branches(1)
		w.routed("proxy")

		w.write("project/Makefile", "variables:\n\t@env\n")
		variables := w.lastOfTurn("look", w.shell("variables", "make variables")).Results["variables"].Text
		w.contains("the shell's variables", variables, "ANTHROPIC_BASE_URL="+w.model.URL+"\n")
		w.lacks("the shell's variables", variables, "JEVCTX_", "HINT_HEADERS")

		// The summary is the host's own, made from what the model had been sent.
		w.compact()
		w.shortened(w.requests(true)[0])
	})
}

func TestClaudeProxyIsReplacedAndEndsWithTheHost(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		live := w.keepClaudeRunning()
		before := w.sweep()[1]
		first := w.proxies()
		if len(first) != 1 {
			w.Fatalf("the proxies are %v, want one", first)
		}
		killing := w.shell("killing", "")
		killing.InputFrom = func(request) any {
			_ = syscall.Kill(first[0], syscall.SIGKILL)
			return object{"command": "echo lost"}
		}
		// The host sends the request that was under way again.
		w.extends(before, w.turn("with the proxy killed", killing)...)

		w.must(syscall.Kill(live.pid, syscall.SIGKILL))
		w.eventually("the proxy has ended", func() bool { return len(w.proxies()) == 0 })
	})
}

func TestClaudeGoesDirectIfTheProxyCannotRun(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		binary := os.Getenv(builtVariable)
		for _, failure := range []string{"echo no port >&2; exit 1", "exec sleep 100", "echo http://127.0.0.1:9/x; exit 2"} {
			mend := replacedBy(`case "$*" in *--proxy) ` + failure + `;; esac; exec ` + binary + ` "$@"`)(w)
			w.turn("while it does " + failure)
			w.contains("doctor", w.diagnosis().Raw, "the proxy failed")
			mend()
		}
		mend := replacedBy("")(w)
		w.turn("while jevctx is missing")
		mend()
		w.keepClaudeRunning()
		w.sweep()
		w.routed("proxy")
	})
}

// Only the host is told to accept this upstream's certificate.
func TestClaudeGoesDirectIfOnlyTheHostReachesTheProvider(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		secure := httptest.NewTLSServer(w.model.Config.Handler)
		defer secure.Close()
		w.env = append(w.env, "ANTHROPIC_BASE_URL="+secure.URL, "NODE_TLS_REJECT_UNAUTHORIZED=0")
		w.turn("hello")
		w.contains("doctor", w.diagnosis().Get("route.reason").Str, "certificate")
	})
}

// The network's proxy must see the request that goes to the provider, and never one for jevctx.
func TestClaudeProxyKeepsTheNetworksProxy(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		model, err := url.Parse(w.model.URL)
		w.must(err)
		var strays atomic.Int32
		network := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
			if r.Host != "gateway.invalid" {
				strays.Add(1)
				http.Error(response, "no such host", http.StatusForbidden)
				return
			}
			httputil.NewSingleHostReverseProxy(model).ServeHTTP(response, r)
		}))
		defer network.Close()
		w.env = append(w.env, "ANTHROPIC_BASE_URL=http://gateway.invalid", "HTTPS_PROXY="+network.URL)
		w.keepClaudeRunning()
		w.sweep()
		if strays.Load() > 0 {
			w.Errorf("the network's proxy was sent %d requests for other hosts", strays.Load())
		}
	})
}

func TestClaudeProxyFollowsAChangeOfEndpoint(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		w.keepClaudeRunning()
		w.sweep()
		first := w.model
		defer first.Close()
		w.model = modeltest.Start()
		w.write("home/.claude/settings.json", fmt.Sprintf(`{"env":{"ANTHROPIC_BASE_URL":%q}}`, w.model.URL))
		// A reload in the moment between the plugin's hook and the request would send that one request direct.
		w.eventually("the host has reloaded its settings", func() bool {
			log, err := os.ReadFile(filepath.Join(w.root, "claude.log"))
			return err == nil && strings.Contains(string(log), "Settings changed from userSettings")
		})
		w.shortened(w.lastOfTurn("at the new endpoint"))
	})
}

func TestClaudeSideRequestsDecideNothing(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		w.keepClaudeRunning()
		w.readEverything()
		w.overBudget()
		w.prompt(w, "/context")
		w.compact()
		w.whole(w.requests(true)[0])
		w.lacks("the log of the branch", w.jevctx("log"), "swept")
		w.branches(1)
	})
}

func TestClaudeChangesRouteWithItsLogin(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		subscription := w.env
		w.readEverything()
		w.overBudget()
		w.env = append(w.env, "CLAUDE_CODE_OAUTH_TOKEN=", "ANTHROPIC_AUTH_TOKEN=a-gateways-token")
		w.shortened(w.lastOfTurn("through a gateway"))
		w.lacks("the host's history", w.transcript(), "compact_boundary")

		w.env = subscription
		w.routed("compaction")
		w.model.Take()
		w.prompt(w, "on the subscription again")
		accepted, _ := w.model.Take()
		w.shortened(accepted[len(accepted)-1])
		w.branches(1)
	})
}

func TestClaudeCompactsOnlyForThoseWhoChooseIt(t *testing.T) {
	forEach(t, []string{"claude-pro"}, func(w *world) {
		live := w.keepClaudeRunning()
		w.readEverything()
		w.overBudget()
		w.writeBuild(2000)
		last := w.withoutSummary("go on", w.shell("build", "make build"))
		w.whole(last)
		w.contains("the log", last.Results["build"].Text, "[jevctx")
		w.contains("/jev restore", w.slash("/jev restore all"), "/jev sweep")
		w.slash("/rejev")
		w.whole(w.withoutSummary("after a restore and a judgement"))
		w.lacks("the host's history", w.transcript(), "compact_boundary")
		w.routed("on request")

		// The request for a sweep outlasts its process.
		w.contains("/jev sweep", w.slash("/jev sweep"), "next prompt", "/rewind")
		session := live.result.Get("session_id").Str
		live.session = session
		w.driver = live.claude
		w.shortened(w.withoutSummary("after /jev sweep"))
		output, err := w.command(w.binary, "uninstall", "claude").CombinedOutput()
		w.must(err)
		w.contains("uninstall", string(output), session, "/jev restore all")

		// The advice works.
		w.install()
		w.slash("/jev restore all")
		w.slash("/jev sweep")
		w.lacks("the request", w.withoutSummary("with all restored").Body, "[jevctx hid")
		output, err = w.command(w.binary, "uninstall", "claude").CombinedOutput()
		w.must(err)
		w.lacks("uninstall", string(output), "markers")
	})
}

func TestClaudeSweepsOnlyAColdCacheIfToldTo(t *testing.T) {
	forEach(t, []string{"claude", "claude-max"}, func(w *world) {
		w.jevctx("config", "sweeps", "cold")
		w.keepClaudeRunning()
		w.readEverything()
		w.overBudget()
		w.whole(w.withoutSummary("while it is warm"))
		w.slash("/model sonnet")
		w.model.Take()
		w.shortened(w.withoutSummary("with another model"))
	})
}

// manage gives the host a policy, in a mount namespace in which the machine's own /etc is out of sight.
func (w *world) manage(policy string) {
	w.write("etc/claude-code/managed-settings.json", policy)
	w.through = []string{"unshare", "--mount", "sh", "-c", `mount --bind "$0" /etc && exec "$@"`, filepath.Join(w.root, "etc")}
}

func TestClaudeUnderAnOrganization(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "claude-max", "claude-team"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			w.install()
			w.jevctx("config", "sweeps", "on")
			if name != "claude-team" {
				w.manage(`{"permissions":{"deny":["WebFetch"]}}`)
			}
			w.keepClaudeRunning()
			w.readEverything()
			w.overBudget()
			w.contains("/jev sweep", w.slash("/jev sweep"), "Nothing can be swept")
			w.writeBuild(5000)
			last := w.withoutSummary("go on", w.shell("build", "make build"))
			w.whole(last)
			w.contains("the log", last.Results["build"].Text, "[jevctx")
			w.lacks("the host's history", w.transcript(), "compact_boundary")
			w.routed("none")
			if gjson.Get(w.jevctx("branch", "--json"), "0.source.requests").Bool() {
				t.Error("the requests went through a proxy")
			}
		})
	}
}

func TestDoctorSeesThatClaudeBlocksThePlugin(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		w.manage(`{"pluginConfigs":{"cc-plugin-sec-default@builtin":{"options":{"allowManagedModsOnly":true}}}}`)
		w.contains("doctor", w.diagnosis().Get("trusted").Raw, `"no"`, "allowManagedModsOnly")
		w.turn("hello")

		// A policy from a place that doctor cannot read shows once a turn has ended.
		w.through = nil
		w.contains("doctor", w.diagnosis().Get("trusted").Raw, `"no"`, "without the plugin's module")
		w.turn("with the policy lifted")
		w.contains("doctor", w.diagnosis().Get("trusted").Raw, `"yes"`)
	})
}

func TestWrappedClaudeTakesThePluginsRoute(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]string{"claude": "proxy", "claude-team": "none"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			w.driver.(*claude).wrapped = true
			w.writeBuild(5000)
			last := w.lastOfTurn("build it", w.shell("build", "make build"), w.recall("build", "770-790"))
			w.contains("the recalled text", last.Results["recall"].Text, progress)
			w.contains("/jev", w.slash("/jev"), " "+way+": ")
		})
	}
}

// A proxy that the user has put in front does the pruning, and the plugin starts no second one.
func TestClaudeBehindTheUsersOwnProxy(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		w.through = []string{w.binary, "wrap", "--", "env"}
		w.keepClaudeRunning()
		w.readEverything()
		if pids := w.proxies(); len(pids) > 0 {
			w.Errorf("the plugin has started %v", pids)
		}
		w.through = nil
		w.overBudget()
		w.shortened(w.lastOfTurn("go on"))
		w.branches(1)
	})
}
