package proxy

import (
	"cmp"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/sessions"
)

// hostName stands in status and doctor for every client that jevctx does not know.
const hostName = "proxy"

// identify reads what a host's headers say of a request. Without them, the engine goes by the content.
// It returns false for a request that belongs to no conversation, such as one for a title.
func identify(header http.Header) (_ sessions.Call, wanted bool) {
	if thread := header.Get("Thread-Id"); thread != "" {
		return codexCall(thread, header)
	}
	call := sessions.Call{Source: branch.Source{Host: hostName}}
	if session := header.Get("X-Claude-Code-Session-Id"); session != "" {
		// The name differs from the plugin's, which needs its branch to follow the transcript.
		call.Source.Agent = header.Get("X-Claude-Code-Agent-Id")
		name := branch.NameFor(transcript.Chat, session, call.Source.Agent)
		switch header.Get("X-Claude-Code-Request-Class") {
		case "main", "subagent":
			call.Branch = name
		case "":
			// Side requests carry the session's id too.
			call.Prefix = name
		default:
			call.Branch, call.Side = name, true
		}
	}
	return call, true
}

// codexCall names a thread's branch as an import of its rollout file would.
func codexCall(thread string, header http.Header) (_ sessions.Call, wanted bool) {
	turn := gjson.Parse(header.Get("X-Codex-Turn-Metadata"))
	session := cmp.Or(turn.Get("session_id").Str, header.Get("Session-Id"), thread)
	name := func(thread string) string {
		if thread == session {
			return branch.NameFor(transcript.Codex, session, "")
		}
		return branch.NameFor(transcript.Codex, session, thread)
	}
	call := sessions.Call{Branch: name(thread), Source: branch.Source{Host: hosts.Codex.Name, Session: session}}
	if thread != session {
		call.Source.Agent = thread
	}
	if parent := turn.Get("parent_thread_id").Str; parent != "" {
		call.Parent = name(parent)
	} else if original := turn.Get("forked_from_thread_id").Str; original != "" {
		call.Parent = branch.NameFor(transcript.Codex, original, "")
	}
	call.Side = cmp.Or(turn.Get("request_kind").Str, "turn") != "turn"
	return call, turn.Get("thread_source").Str != "thread_title"
}
