package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

// An example is a transcript and its context, as [describe] lists it with " | " between items.
type example struct {
	name    string
	records []string
	want    string
}

func checkExamples(t *testing.T, wrap func(records []string) string, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			view := read(t, wrap(e.records))
			wantLines(t, describe(view), strings.Split(e.want, " | "))
			checkView(t, view)
			for i, item := range view.Context.Items {
				switch item.Kind {
				case transcript.Call, transcript.Thinking:
					view.Edits = map[int]transcript.Edit{i: {Drop: true}}
				case transcript.Result:
					view.Edits = map[int]transcript.Edit{i: {Text: strings.ToUpper(textOf(view, item))}}
				}
				checkView(t, view)
			}
		})
	}
}

func lines(records ...string) string { return strings.Join(records, "\n") + "\n" }

func link(id string) string {
	if id == "" {
		return "null"
	}
	return `"` + id + `"`
}

func TestPi(t *testing.T) {
	entry := func(id, parent, kind, fields string) string {
		return fmt.Sprintf(`{"type":%q,"id":%q,"parentId":%s,%s}`, kind, id, link(parent), fields)
	}
	message := func(id, parent, role, fields string) string {
		return entry(id, parent, "message", fmt.Sprintf(`"message":{"role":%q,%s}`, role, fields))
	}
	user := func(id, parent string) string { return message(id, parent, "user", `"content":"`+id+`"`) }
	call := message("c", "a", "assistant", `"content":[{"type":"toolCall","id":"t","name":"bash","arguments":{}}]`)
	result := message("r", "c", "toolResult", `"toolCallId":"t","isError":true,"content":[{"type":"text","text":"x"},{"type":"image","data":"AA","mimeType":"image/png"},{"type":"text","text":"y"}]`)
	edit := func(id, parent, target, replacement string) string {
		return entry(id, parent, "context_edit", fmt.Sprintf(`"targetId":%q,"replacement":%s`, target, replacement))
	}
	compaction := func(id, parent, first string) string {
		return entry(id, parent, "compaction", fmt.Sprintf(`"summary":%q,"firstKeptEntryId":%q`, id, first))
	}
	unlinked := func(role, text string) string {
		return fmt.Sprintf(`{"type":"message","message":{"role":%q,"content":%q}}`, role, text)
	}
	checkExamples(t, func(records []string) string { return `{"type":"session","id":"s"}` + "\n" + lines(records...) }, []example{
		{"text parts are joined", []string{user("a", ""), call, result}, "user:a | call:t | result!:x\ny"},
		{"the last line's branch is active", []string{user("a", ""), user("b", "a"), entry("s", "a", "branch_summary", `"summary":"left b"`)}, "user:a | summary:left b"},
		{"several roots", []string{user("a", ""), user("b", "")}, "user:b"},
		{"a broken line does not cut the path", []string{user("a", ""), `{"type":"mess`, user("c", "b")}, "user:a | user:c"},
		{"the kept entry need not be a message", []string{user("a", ""), entry("l", "a", "label", `"label":"x"`), user("b", "l"), compaction("sum", "b", "l")}, "summary:sum | user:b"},
		{"only the newest compaction counts", []string{user("a", ""), user("b", "a"), compaction("old", "b", "b"), user("d", "old"), compaction("new", "d", "b")}, "summary:new | user:b | user:d"},
		{"a result whose call was compacted", []string{user("a", ""), call, result, compaction("sum", "r", "r")}, "summary:sum"},
		{"the kept entry is a call", []string{user("a", ""), call, result, user("b", "r"), compaction("sum", "b", "c")}, "summary:sum | call:t | result!:x\ny | user:b"},
		{"a compaction carries the system prompt", []string{
			message("m", "", "system", `"content":"","sections":{"rules":"old"}`), user("a", "m"),
			entry("k", "a", "compaction", `"summary":"sum","firstKeptEntryId":"m","systemMessage":{"sections":{"rules":"new","gone":null}}`),
		}, "system:new | summary:sum | user:a"},
		{"the newest edit wins", []string{user("a", ""), call, result, edit("e", "r", "r", `{"content":"old"}`), edit("f", "e", "r", `{"content":[{"type":"text","text":"new"}]}`)}, "user:a | call:t | result!:new"},
		{"a null edit hides", []string{user("a", ""), user("b", "a"), edit("e", "b", "a", "null"), edit("f", "e", "b", `{"content":"B"}`)}, "user:B"},
		{"an edit on another branch", []string{user("a", ""), edit("e", "a", "a", "null"), user("b", "a")}, "user:a | user:b"},
		{"what extensions and the shell add", []string{
			entry("a", "", "custom", `"data":{"content":"state"}`), entry("b", "a", "custom_message", `"content":"note"`),
			message("c", "b", "bashExecution", `"command":"ls","output":"go.mod"`), message("d", "c", "bashExecution", `"command":"env","excludeFromContext":true`),
		}, "host:note | host:ls | host:go.mod"},
		{"an aborted reply is not sent", []string{user("a", ""), message("b", "a", "assistant", `"content":[{"type":"toolCall","id":"t"}],"stopReason":"aborted"`), user("c", "b")}, "user:a | user:c"},
		{"version 1 counts from the header", []string{
			unlinked("user", "a"), unlinked("hookMessage", "b"), `{"type":"compaction","summary":"sum","firstKeptEntryIndex":2}`, unlinked("user", "c"),
		}, "summary:sum | host:b | user:c"},
	})
}

func TestClaude(t *testing.T) {
	row := func(id, parent, kind, fields string) string {
		return fmt.Sprintf(`{"type":%q,"uuid":%q,"parentUuid":%s,"timestamp":"2026-01-01T00:00:00Z",%s}`, kind, id, link(parent), fields)
	}
	flagged := func(flag, record string) string { return `{"` + flag + `":true,` + record[1:] }
	user := func(id, parent string) string { return row(id, parent, "user", `"message":{"content":"`+id+`"}`) }
	reply := func(id, parent, message, part string) string {
		return row(id, parent, "assistant", fmt.Sprintf(`"message":{"id":%q,"content":[%s]}`, message, part))
	}
	text := func(id, parent string) string { return reply(id, parent, "m"+id, `{"type":"text","text":"`+id+`"}`) }
	call := func(id, parent, tool string) string {
		return reply(id, parent, "m", `{"type":"tool_use","name":"Bash","input":{},"id":"`+tool+`"}`)
	}
	result := func(id, parent, tool string) string {
		return row(id, parent, "user", fmt.Sprintf(`"toolUseResult":{"stdout":"unseen"},"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}`, tool, id))
	}
	thinking := reply("th", "a", "m", `{"type":"thinking","thinking":"hm","signature":"sig"}`)
	note := func(id, parent string) string {
		return row(id, parent, "attachment", `"attachment":{"type":"hook_additional_context"},"rendered":[{"content":"`+id+`"}]`)
	}
	boundary := func(metadata string) string {
		return row("k", "", "system", `"subtype":"compact_boundary","logicalParentUuid":"never","compactMetadata":{`+metadata+`}`)
	}
	summary := flagged("isCompactSummary", user("sum", "k"))
	a := user("a", "")
	checkExamples(t, func(records []string) string { return lines(records...) }, []example{
		{"rows without a uuid are skipped", []string{a, `{"type":"api-request-blob","message":{"role":"user","content":"a"}}`, text("b", "a")}, "user:a | assistant:b"},
		{"parallel results hang from their own calls", []string{
			a, thinking, call("c1", "th", "1"), call("c2", "c1", "2"), result("r2", "c2", "2"), result("r1", "c1", "1"), text("b", "r1"),
		}, "user:a | thinking:hm | call:1 | call:2 | result:r2 | result:r1 | assistant:b"},
		{"results between the rows of a reply", []string{a, call("c1", "a", "1"), result("r1", "c1", "1"), call("c2", "r1", "2"), result("r2", "c2", "2")}, "user:a | call:1 | call:2 | result:r1 | result:r2"},
		{"a result written before its call", []string{a, result("r", "c", "1"), call("c", "a", "1"), text("b", "r")}, "user:a | call:1 | result:r | assistant:b"},
		{"a rewind", []string{a, text("b", "a"), user("c", "b"), text("d", "c"), user("e", "b")}, "user:a | assistant:b | user:e"},
		{"a rewind to the start", []string{a, text("b", "a"), user("c", "")}, "user:c"},
		{"a rewind to a start with a note", []string{a, text("b", "a"), note("n", ""), user("c", "n")}, "host:n | user:c"},
		{"a repeated row", []string{a, text("b", "a"), user("c", "b"), a, text("b", "a")}, "user:a | assistant:b | user:c"},
		{"a note follows the results", []string{a, call("c", "a", "1"), note("n", "c"), result("r", "n", "1")}, "user:a | call:1 | result:r | host:n"},
		{"a note waits for the results", []string{a, call("c", "a", "1"), note("n", "c")}, "user:a | call:1"},
		{"a queued prompt", []string{a, row("q", "a", "attachment", `"attachment":{"type":"queued_command","prompt":"also this"}`)}, "user:a | user:also this"},
		{"an API error is not sent", []string{a, flagged("isApiErrorMessage", text("b", "a")), flagged("isMeta", user("c", "b"))}, "user:a | host:c"},
		{"a sidechain in the main file", []string{a, text("b", "a"), flagged("isSidechain", user("s", "")), flagged("isSidechain", text("t", "s"))}, "user:a | assistant:b"},
		{"a subagent's file", []string{flagged("isSidechain", a), flagged("isSidechain", text("b", "a"))}, "user:a | assistant:b"},
		{"compaction", []string{a, text("b", "a"), boundary(""), summary, user("c", "sum")}, "summary:sum | user:c"},
		{"preserved rows follow the summary", []string{
			a, text("b", "a"), boundary(`"preservedMessages":{"anchorUuid":"sum","uuids":["b","never"]}`), summary, user("c", "b"),
		}, "summary:sum | assistant:b | user:c"},
		{"a preserved range", []string{
			a, thinking, call("c", "th", "1"), result("r", "c", "1"), boundary(`"preservedSegment":{"anchorUuid":"sum","headUuid":"th","tailUuid":"r"}`), summary,
		}, "summary:sum | thinking:hm | call:1 | result:r"},
		{"a mod's copies point before the boundary", []string{
			a, call("c", "a", "1"), result("r", "c", "1"), boundary(""), user("A", "k"), call("C", "A", "1"), result("R", "c", "1"), text("b", "R"),
		}, "user:A | call:1 | result:R | assistant:b"},
		{"thinking that the host stripped", []string{a, thinking, text("b", "th"), row("x", "b", "attachment", `"attachment":{"type":"thinking_stripped"}`)}, "user:a | assistant:b"},
	})
}

func TestANewResultAheadOfItsCallIsInView(t *testing.T) {
	const prompt = `{"type":"user","uuid":"a","parentUuid":null,"message":{"content":"a"}}`
	view := read(t, lines(prompt, `{"type":"user","uuid":"r","parentUuid":"c","message":{"content":[{"type":"tool_result","tool_use_id":"1","content":"x"}]}}`))
	wantParts(t, transcript.AsOpenAI, view, `"id":"1"`, `{"role":"tool","tool_call_id":"1","content":"x"}`)
	if got := render(t, transcript.AsNative, view); string(got) != lines(prompt) {
		t.Errorf("got %s", got)
	}
}

func TestCodex(t *testing.T) {
	line := func(kind, payload string) string { return fmt.Sprintf(`{"type":%q,"payload":{%s}}`, kind, payload) }
	item := func(fields string) string { return line("response_item", fields) }
	message := func(role, text, kind string) string {
		fields := fmt.Sprintf(`"type":"message","role":%q,"content":[{"type":"input_text","text":%q}]`, role, text)
		if kind != "" {
			fields += `,"internal_chat_message_metadata_passthrough":{"content_item_kinds":["` + kind + `"]}`
		}
		return fields
	}
	user := func(text string) string { return item(message("user", text, "")) }
	answer := item(message("assistant", "done", ""))
	header := line("session_meta", `"id":"s","base_instructions":{"text":"rules"}`)
	checkExamples(t, func(records []string) string { return lines(header) + lines(records...) }, []example{
		{"events repeat messages", []string{user("a"), line("event_msg", `"type":"user_message","message":"a"`), header}, "system:rules | user:a"},
		{"instructions are sent once", []string{item(message("developer", "rules", "model.base_instructions")), user("a")}, "system:rules | user:a"},
		{"injected context", []string{item(message("user", "cwd", "environments.environment_context")), user("<user_instructions>x"), item(message("user", "a", "user.text"))}, "system:rules | host:cwd | host:<user_instructions>x | user:a"},
		{"both tool modes", []string{
			user("a"), item(`"type":"reasoning","summary":[{"text":"hm"}],"encrypted_content":"e"`),
			item(`"type":"function_call","call_id":"1","name":"exec_command","arguments":"{}"`), item(`"type":"custom_tool_call","call_id":"2","name":"exec","input":"text(1)"`),
			item(`"type":"function_call_output","call_id":"1","output":"Wall time: 1\nProcess exited with code 2\nOutput:\n"`),
			item(`"type":"custom_tool_call_output","call_id":"2","output":[{"type":"input_text","text":"Output:"},{"type":"input_text","text":"Exit code: 1"}]`),
		}, "system:rules | user:a | thinking:hm | call:1 | call:2 | result!:Wall time: 1\nProcess exited with code 2\nOutput:\n | result:Output:\nExit code: 1"},
		{"compaction replaces all", []string{user("a"), answer, line("compacted", `"message":"sum","replacement_history":[{`+message("user", "a", "")+`},{`+message("user", "So far: sum", "")+`}]`)}, "system:rules | user:a | summary:So far: sum"},
		{"remote compaction", []string{user("a"), answer, line("compacted", `"message":"","replacement_history":[{`+message("user", "a", "")+`},{"type":"compaction","encrypted_content":"e"}]`)}, "system:rules | user:a | opaque:"},
		{"old compaction keeps the prompts", []string{user("a"), answer, line("compacted", `"message":"sum"`)}, "system:rules | user:a | summary:sum"},
		{"a rollback", []string{user("a"), answer, user("b"), answer, user("c"), line("event_msg", `"type":"thread_rolled_back","num_turns":2`), user("d")}, "system:rules | user:a | assistant:done | user:d"},
	})
}

func TestOpenCode(t *testing.T) {
	v1 := func(id, role, info, parts string) string {
		return fmt.Sprintf(`{"info":{"id":%q,"role":%q%s},"parts":[%s]}`, id, role, info, parts)
	}
	text := func(text string) string { return `{"type":"text","text":"` + text + `"}` }
	tool := func(id, state string) string {
		return `{"type":"tool","tool":"bash","callID":"` + id + `","state":{"input":{},` + state + `}}`
	}
	v2 := func(id, kind, fields string) string {
		return fmt.Sprintf(`{"id":"msg_%s","type":%q,"time":{"created":1},%s}`, id, kind, fields)
	}
	a := v1("a", "user", "", text("a"))
	checkExamples(t, func(records []string) string { return `{"info":{},"messages":[` + strings.Join(records, ",") + "]}" }, []example{
		{"V1 tool states", []string{a, v1("b", "assistant", "", strings.Join([]string{
			tool("1", `"status":"completed","output":"x","metadata":{"exit":1}`), tool("2", `"status":"error","error":"y"`),
			tool("3", `"status":"completed","output":"cleared","time":{"compacted":1}`), tool("4", `"status":"running"`),
		}, ","))}, "user:a | call:1 | call:2 | call:3 | call:4 | result!:x | result!:y | result:"},
		{"V1 parts that are not sent", []string{
			v1("a", "user", "", text("a")+`,{"type":"text","text":"no","ignored":true},{"type":"text","text":"file","synthetic":true}`),
			v1("b", "assistant", `,"error":{"name":"APIError"}`, text("half")),
		}, "user:a | host:file"},
		{"V1 compaction", []string{a, v1("k", "user", "", `{"type":"compaction"}`), v1("s", "assistant", `,"parentID":"k","summary":true,"finish":"stop"`, text("sum")), v1("b", "user", "", text("b"))}, "summary:sum | user:b"},
		{"V2 messages", []string{
			v2("1", "user", `"text":"a"`), v2("2", "assistant", `"content":[{"type":"tool","id":"1","name":"read","state":{"status":"error","input":{},"error":{"message":"gone"}}}]`),
			v2("3", "idle", `"outcome":"succeeded"`), v2("4", "shell", `"command":"ls","output":{"output":"go.mod"}`), v2("5", "system", `"text":"skills"`), v2("6", "synthetic", `"text":"note"`),
		}, "user:a | call:1 | result!:gone | host:ls | host:go.mod | system:skills | host:note"},
		{"V2 compaction", []string{
			v2("1", "user", `"text":"a"`), v2("2", "user", `"text":"b"`), v2("3", "compaction", `"status":"completed","summary":"sum","metadata":{"keepID":"msg_2"}`), v2("4", "compaction", `"status":"failed"`),
		}, "summary:sum | user:b"},
	})
}

func TestMessageLists(t *testing.T) {
	const a = `{"role":"user","content":"a"}`
	call := func(ids ...string) string {
		for i, id := range ids {
			ids[i] = `{"id":"` + id + `","function":{"name":"f","arguments":"{}"}}`
		}
		return `{"role":"assistant","content":null,"tool_calls":[` + strings.Join(ids, ",") + `]}`
	}
	result := func(id, text string) string {
		return fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%q}`, id, text)
	}
	checkExamples(t, func(records []string) string { return strings.Join(records, ",") }, []example{
		{"system after messages", []string{`{"messages":[` + a + `]`, `"system":[{"type":"text","text":"rules"}]}`}, "system:rules | user:a"},
		{"a captured request", []string{`{"url":"/v1"`, `"body":{"instructions":"rules"`, `"model":"m"`, `"input":"a"}}`}, "system:rules | user:a"},
		{"a request and its response", []string{`{"responses_create_params":{"input":[` + a + `]}`, `"response":{"output":[{"type":"function_call","call_id":"1","name":"f"}`, `{"type":"function_call_output","call_id":"1","output":"x"}]}}`}, "user:a | call:1 | result:x"},
		{"SWE-agent", []string{`{"trajectory":[{"action":"ls"}]`, `"history":[` + a, call("1"), `{"role":"tool","content":"x","tool_call_ids":["1"]}]}`}, "user:a | call:1 | result:x"},
		{"reused ids", []string{"[" + a, call("1", "1"), result("1", "x"), result("1", "y"), call("1"), result("1", "z") + "]"}, "user:a | call:1 | call:1 | result:x | result:y | call:1 | result:z"},
		{"missing ids", []string{"[" + a, `{"role":"assistant","function_call":{"name":"f","arguments":"not json"}}`, `{"role":"function","content":"x"}]`}, "user:a | call: | result:x"},
		{"a result without a call", []string{"[" + result("1", "x"), a, call("2"), result("2", "y"), result("2", "again") + "]"}, "user:a | call:2 | result:y"},
		{"a late result", []string{"[" + a, call("1"), `{"role":"user","content":"b"}`, result("1", "x") + "]"}, "user:a | call:1 | result:x | user:b"},
		{"empty messages", []string{"[" + a, `{"role":"assistant","content":""}`, `{"role":"user","content":[{"type":"text","text":" \n"}]}]`}, "user:a | user: \n"},
		{"other spellings of roles", []string{`[{"role":"Human","content":"a"}`, `{"role":"Assistant ","content":"b"}`, `{"role":"observer","content":"c"}]`}, "user:a | assistant:b | host:c"},
		{"no opening prompt", []string{`[{"role":"assistant","content":"b"}`, a + "]"}, "assistant:b | user:a"},
	})
}

func TestUsageCountsDoNotOverlap(t *testing.T) {
	want := transcript.Usage{Uncached: 1, CacheRead: 20, CacheWrite: 300, Output: 5}
	hourly := transcript.Usage{Uncached: 1, CacheRead: 20, CacheWrite: 100, CacheWriteHour: 200, Output: 5}
	for _, test := range []struct {
		format transcript.Format
		record string
		want   transcript.Usage
	}{
		{transcript.Pi, `{"type":"message","message":{"role":"assistant","usage":{"input":1,"cacheRead":20,"cacheWrite":300,"cacheWrite1h":200,"output":5}}}`, hourly},
		{transcript.Claude, `{"type":"assistant","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"cache_creation":{"ephemeral_1h_input_tokens":200},"output_tokens":5}}}`, hourly},
		{transcript.Codex, `{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"input_tokens":321,"cached_input_tokens":20,"cache_write_input_tokens":300,"output_tokens":5}}}}`, want},
		{transcript.OpenCode, `{"type":"assistant","tokens":{"input":1,"output":5,"cache":{"read":20,"write":300}}}`, want},
	} {
		if got := transcript.Parse(test.format, []byte(test.record)).Usage; got != test.want {
			t.Errorf("%s: got %+v, want %+v", test.format, got, test.want)
		}
	}
}
