package main

type storeCommands struct {
	Fsck fsckCmd `cmd:"" help:"Verify every hash and link in the store."`
	GC   gcCmd   `cmd:"" name:"gc" help:"Repack the store, and forget old sessions if asked."`
}
