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

// genericHost stands in status and doctor for every client that jevctx does not know.
const genericHost = "proxy"

// identify reads what an agent's headers say of a request. Without them, its content decides which branch it is on.
// It returns false for a request that belongs to no conversation, such as one for a title.
func identify(header http.Header) (_ sessions.Request, inConversation bool) {
	if thread := header.Get("Thread-Id"); thread != "" {
		return codexRequest(thread, header)
	}
	if session := header.Get("X-Claude-Code-Session-Id"); session != "" {
		return claudeRequest(session, header), true
	}
	return sessions.Request{Source: branch.Source{Host: genericHost}}, true
}

func hostOf(header http.Header) string {
	request, _ := identify(header)
	return request.Source.Host
}

// codexRequest names a thread's branch as an import of its rollout file would.
func codexRequest(thread string, header http.Header) (_ sessions.Request, inConversation bool) {
	turn := gjson.Parse(header.Get("X-Codex-Turn-Metadata"))
	session := cmp.Or(turn.Get("session_id").Str, header.Get("Session-Id"), thread)
	name := func(thread string) string {
		if thread == session {
			return branch.NameFor(transcript.Codex, session, "")
		}
		return branch.NameFor(transcript.Codex, session, thread)
	}
	request := sessions.Request{Branch: name(thread), Source: branch.Source{Host: hosts.Codex.Name, Session: session}}
	if thread != session {
		request.Source.Agent = thread
	}
	if parent := turn.Get("parent_thread_id").Str; parent != "" {
		request.Parent = name(parent)
	} else if original := turn.Get("forked_from_thread_id").Str; original != "" {
		request.Parent = branch.NameFor(transcript.Codex, original, "")
	}
	request.Side = cmp.Or(turn.Get("request_kind").Str, "turn") != "turn"
	return request, turn.Get("thread_source").Str != "thread_title"
}
