package main

type outputCommands struct{}
