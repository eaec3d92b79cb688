package call

import "strings"

// ToolAction classifies a tool by its name alone. Every shell is a Run.
func ToolAction(tool string) Action {
	name := strings.ToLower(tool)
	if rest, isMCP := strings.CutPrefix(name, "mcp__"); isMCP {
		server, own, _ := strings.Cut(rest, "__")
		return mcpAction(server, own)
	}
	// OpenCode, Gemini CLI and Copilot CLI each put the server's name before our tools in a way of their own.
	for _, prefix := range []string{"functions.", "jevctx_", "mcp_jevctx_", "jevctx-"} {
		name = strings.TrimPrefix(name, prefix)
	}
	switch name {
	case "read", "read_file", "read_text_file", "read_multiple_files", "read_many_files", "view", "open", "notebookread":
		return Read
	case "grep", "rg", "search", "search_file", "search_dir", "grep_files", "grep_search", "codesearch":
		return Search
	case "glob", "ls", "list", "find", "find_file", "list_dir", "list_directory", "search_files", "directory_tree":
		return List
	case "edit", "multiedit", "write", "notebookedit", "apply_patch", "patch", "create", "insert",
		"str_replace_editor", "str_replace_based_edit_tool", "write_file", "edit_file", "replace":
		return Edit
	case "bash", "shell", "sh", "powershell", "exec", "exec_command", "shell_command", "local_shell", "execute_bash", "run_shell_command",
		"write_stdin", "wait", "bashoutput":
		return Run
	case "agent", "task", "subagent", "invoke_agent", "read_agent", "taskoutput", "agentoutputtool", "spawn_agent", "wait_agent", "close_agent", "resume_agent":
		return Report
	case "webfetch", "web_fetch", "websearch", "web_search", "fetch":
		return Fetch
	case "askuserquestion", "ask_user", "question", "request_user_input", "exitplanmode", "exit_plan_mode", "plan_exit":
		return Question
	case "todowrite", "todoread", "todo", "todo_write", "todo_read", "write_todos", "update_plan", "enterplanmode", "plan_enter",
		"taskcreate", "taskupdate", "tasklist", "taskget", "toolsearch", "tool_search", "skill_search":
		return Plan
	case "skill", "skill_load", "load_skill", "use_skill", "activate_skill", "slashcommand":
		return Skill
	case "recall", "recall_search":
		return Recall
	}
	return Other
}

// StaysWhole reports whether a tool's name alone shows that no sweep may cut its results.
// They are instructions, recalled text, the confirmation of an edit, or a report, which is a summary already.
func StaysWhole(tool string) bool {
	switch action := ToolAction(tool); action {
	case Edit:
		// These editors also show files.
		return !strings.Contains(tool, "str_replace_")
	case Report:
		// Claude Code returns a background command's log through this tool too.
		return tool != "TaskOutput"
	default:
		return action.Instructs() || action == Recall
	}
}

// mcpAction trusts only the names that mean the same on any server. Another server's "search" or "recall" may do anything.
func mcpAction(server, name string) Action {
	switch action := ToolAction(name); {
	case server == "jevctx", strings.HasSuffix(server, "_jevctx"), action == Question, action == Fetch:
		return action
	case action == Read || action == Edit || action == List:
		if strings.Contains(name, "file") || strings.Contains(name, "dir") {
			return action
		}
	case action == Skill && name != "slashcommand":
		return action
	}
	return Other
}
