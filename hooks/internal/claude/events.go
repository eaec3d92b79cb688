package claude

import (
	"encoding/json"
	"os"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/hooks/internal/protocol"
)

// previewBytes is how much Claude Code shows the model of an output that it saves to a file.
const previewBytes = 2000

// translate takes the ordinary command-hook events: the plugin's own imports, and the hooks of a user with no plugin.
func translate(payload []byte) (protocol.Event, func(protocol.Answer) any, bool) {
	event, reply, ok := protocol.TranslateCommon(payload)
	if inPlugin := os.Getenv("CLAUDE_PLUGIN_ROOT") != ""; inPlugin {
		// The module sets these variables.
		event.ModuleBlocked = os.Getenv("JEVCTX_CLAUDE_PLUGIN") == ""
		if os.Getenv("JEVCTX_PROXY_URL") != "" {
			event.Access = &protocol.Access{Proxied: true}
		}
	}
	fields := gjson.ParseBytes(payload)
	response := fields.Get("tool_response")
	isShellResult := fields.Get("hook_event_name").Str == "PostToolUse" && fields.Get("tool_name").Str == "Bash"
	if !isShellResult || response.Get("isImage").Bool() {
		return event, reply, ok
	}
	event.Kind = protocol.KindOutput
	event.Name = "Bash"
	event.CallID = fields.Get("tool_use_id").Str
	event.Arguments = json.RawMessage(fields.Get("tool_input").Raw)
	event.Text = response.Get("stdout").Str
	if path := response.Get("persistedOutputPath").Str; path != "" {
		// The host may not have saved all of it, and then its own result is the better one.
		wholeSize := max(response.Get("persistedOutputSize").Int(), int64(len(event.Text)))
		if file, err := os.Stat(path); err != nil || file.Size() < wholeSize {
			return event, reply, false
		}
		event.Outputs = map[string]string{event.CallID: path}
		event.Text = event.Text[:min(len(event.Text), previewBytes)]
	}
	return event, func(answer protocol.Answer) any {
		// With persistedOutputPath in it, the replacement would be cut to a preview again.
		output := object{
			"stdout":      answer.Text,
			"stderr":      response.Get("stderr").Str,
			"interrupted": response.Get("interrupted").Bool(),
			"isImage":     false,
		}
		return protocol.HookOutput("PostToolUse", "updatedToolOutput", output, answer)
	}, true
}
