package main

type storeCommands struct{}
