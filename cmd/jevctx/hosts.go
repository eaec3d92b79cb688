package main

type hostArg struct {
	Name string `arg:"" name:"host" enum:"pi,opencode,claude,codex" help:"pi, opencode, claude or codex."`
}
