package main

type jevCommands struct {
	Judge judgeCmd `cmd:"" help:"Judge and sweep now, or preview what Jev would be sent."`
	Login loginCmd `cmd:"" help:"Store a key and choose Jev as the judge."`
}
