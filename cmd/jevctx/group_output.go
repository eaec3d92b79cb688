package main

type outputCommands struct {
	Prune pruneCmd `cmd:"" help:"Cut a long log to the lines that matter, and store all of it."`
	Run   runCmd   `cmd:"" help:"Run a command and prune its output."`
}
