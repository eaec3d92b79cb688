package main

import (
	"io/fs"
	"path/filepath"
	"slices"
)

func nodeStart() rival {
	return rival{"Node starting", job{commands: [][]string{{"node", "-e", ""}}}}
}

// nodeParse does the least that a pruner written in JavaScript must.
func nodeParse(session string) rival {
	const script = `const fs = require("fs");
const records = fs.readFileSync(process.argv[1], "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));
fs.writeFileSync(1, records.map((record) => JSON.stringify(record)).join("\n"));`
	return rival{"Node parsing and printing", job{commands: [][]string{{"node", "-e", script, session}}}}
}

// git runs commands on the files in a folder, with the repository kept elsewhere.
func git(repository, folder string, commands ...[]string) rival {
	r := rival{name: "git add and commit"}
	for _, command := range commands {
		r.commands = append(r.commands, slices.Concat([]string{
			"git", "-C", folder, "--git-dir", repository, "--work-tree", folder, "-c", "user.name=bench", "-c", "user.email=bench@example.com",
		}, command))
	}
	return r
}

func gitCommit(repository, folder string) rival {
	return git(repository, folder, []string{"add", "."}, []string{"commit", "-qm", "more"})
}

func (b *bench) gitInit(repository, folder string) {
	b.run(git(repository, folder, []string{"init", "-q"}).job)
}

func (b *bench) folderSize(dir string) (size int64) {
	b.check(filepath.WalkDir(dir, func(_ string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		info, err := file.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	return size
}
