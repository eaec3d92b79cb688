package main

type globalFlags struct {
	Store   string      `help:"Folder of the store (or set JEVCTX_STORE)." placeholder:"DIR"`
	Version versionFlag `help:"Print the version."`
}

type cli struct {
	Global globalFlags `embed:""`

	Sessions sessionCommands `embed:"" group:"Sessions"`
	Jev      jevCommands     `embed:"" group:"Jev"`
	Output   outputCommands  `embed:"" group:"Command output"`
	Savings  savingsCommands `embed:"" group:"Savings"`
	Skills   skillCommands   `embed:"" group:"Skills and decisions"`
	Hosts    hostCommands    `embed:"" group:"Agents"`
	Upkeep   storeCommands   `embed:"" group:"Upkeep"`
	Setup    setupCommands   `embed:"" group:"Setup"`
}

type sessionCommands struct {
	Import  importCmd  `cmd:"" help:"Add what is new in a transcript, judge it and prune."`
	Render  renderCmd  `cmd:"" help:"Print the pruned context."`
	Status  statusCmd  `cmd:"" help:"Show a session's mode, size, savings and last error."`
	Log     logCmd     `cmd:"" help:"List commits, with the reason for each sweep or wait."`
	Diff    diffCmd    `cmd:"" help:"Show what is hidden, or what changed, and why."`
	Show    showCmd    `cmd:"" help:"Print an original text, or any other object."`
	Grep    grepCmd    `cmd:"" help:"Search a session, hidden text included."`
	Restore restoreCmd `cmd:"" help:"Bring hidden text back and pin it."`
	Hide    hideCmd    `cmd:"" help:"Hide results by choice."`
	Branch  branchCmd  `cmd:"" help:"List, fork or forget branches."`
	Export  exportCmd  `cmd:"" help:"Print a transcript exactly as it was imported."`
	Bundle  bundleCmd  `cmd:"" help:"Write sessions to one file, to move or back them up."`
}

type jevCommands struct {
	Judge judgeCmd `cmd:"" help:"Judge and sweep now, or preview what Jev would be sent."`
	Login loginCmd `cmd:"" help:"Store a key and choose Jev as the judge."`
}

type outputCommands struct {
	Prune pruneCmd `cmd:"" help:"Cut a long log to the lines that matter, and store all of it."`
	Run   runCmd   `cmd:"" help:"Run a command and prune its output."`
}

type savingsCommands struct {
	Replay replayCmd `cmd:"" help:"Show what pruning would have saved and missed on past sessions."`
	Gain   gainCmd   `cmd:"" help:"Show what pruning did save, net of rewrites, recalls and fees."`
}

type skillCommands struct {
	Skills skillsCmd `cmd:"" help:"List, search or load an agent's skills."`
	Ask    askCmd    `cmd:"" help:"Put a typed decision to Jev: rerank, search, supervise or pick."`
	MCP    mcpCmd    `cmd:"" name:"mcp" help:"Serve recall and the other tools to an MCP client."`
}

type hostCommands struct {
	Install   installCmd   `cmd:"" help:"Put jevctx to work in a coding agent."`
	Uninstall uninstallCmd `cmd:"" help:"Take jevctx out of a coding agent."`
	Wrap      wrapCmd      `cmd:"" help:"Run Codex, or any other agent, behind a private proxy that prunes."`
	Proxy     proxyCmd     `cmd:"" help:"Serve a base URL that prunes requests on their way to a provider."`
	Doctor    doctorCmd    `cmd:"" help:"Check that each agent's hooks are installed, trusted, firing and applied."`
	Hook      hookCmd      `cmd:"" help:"Answer one event from an agent's plugin or hook."`
}

type storeCommands struct {
	Fsck fsckCmd `cmd:"" help:"Verify every hash and link in the store."`
	GC   gcCmd   `cmd:"" name:"gc" help:"Repack the store, and forget old sessions if asked."`
}

type setupCommands struct {
	Config     configCmd     `cmd:"" help:"Show or change settings."`
	Completion completionCmd `cmd:"" help:"Print a shell's completion script."`
}
