package main

type skillCommands struct {
	Skills skillsCmd `cmd:"" help:"List, search or load an agent's skills."`
	Ask    askCmd    `cmd:"" help:"Put a typed decision to Jev: rerank, search, supervise or pick."`
	MCP    mcpCmd    `cmd:"" name:"mcp" help:"Serve recall and the other tools to an MCP client."`
}
