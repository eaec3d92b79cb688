package main

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var updateDocs = flag.Bool("update", false, "rewrite the output shown in the docs")

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	shellBlock   = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// varying matches what differs from run to run: commit ids, which cover a time, and times.
	varying = regexp.MustCompile(`\b[0-9a-f]{12}\b|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d|\d{4}-\d\d-\d\dT[\d:.]+Z|\b\d+ ms\b`)
)

func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, path, string(text)) })
	}
}

// Each page's console blocks are one sitting at a shell.
func TestDocsShowRealOutput(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	eachPage(t, func(t *testing.T, path, text string) {
		t.Parallel()
		home, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		folder := filepath.Join(home, "jevctx")
		if err := os.CopyFS(filepath.Join(folder, "testdata"), os.DirFS("../../testdata")); err != nil {
			t.Fatal(err)
		}
		updated := consoleBlock.ReplaceAllStringFunc(text, func(block string) string {
			got := "```console\n"
			for line := range strings.Lines(block) {
				if command, typed := strings.CutPrefix(line, "$ "); typed {
					shell := exec.Command("bash", "-c", command)
					shell.Dir, shell.Env = folder, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
					// A failure shows in the output, and some examples are meant to fail.
					output, _ := shell.CombinedOutput()
					got += line + strings.ReplaceAll(string(output), home, "~")
					if !strings.HasSuffix(got, "\n") {
						got += "\n"
					}
				}
			}
			if got += "```"; varying.ReplaceAllString(got, "") == varying.ReplaceAllString(block, "") && !*updateDocs {
				return block
			} else if !*updateDocs {
				t.Errorf("the page shows\n%s\nbut the output is\n%s\nrun 'go test ./cmd/jevctx -run Docs -update' if that is right", block, got)
			}
			return got
		})
		if *updateDocs {
			if err := os.WriteFile(path, []byte(updated), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	})
}

var (
	invocation = regexp.MustCompile(`(?m)(?:^\s*|[|(] ?|&& |-- )jevctx ((?:'[^']*'|"[^"]*"|[^\n|<>#)&'"])+)`)
	shellWord  = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

// checkInvocations parses each jevctx command in examples that cannot run here, and returns how many there are.
func checkInvocations(t *testing.T, examples string) int {
	t.Helper()
	found := invocation.FindAllStringSubmatch(examples, -1)
	for _, match := range found {
		words := shellWord.FindAllString(strings.TrimSuffix(match[1], " 2"), -1)
		for i := range words {
			words[i] = strings.Trim(words[i], `'"`)
		}
		context, err := kong.Trace(newParser(new(cli)), words)
		if err == nil {
			err = context.Error
		}
		if err != nil {
			t.Errorf("jevctx %s: %v", match[1], err)
		}
	}
	return len(found)
}

func TestDocsUseRealFlags(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			checkInvocations(t, block[1])
		}
	})
}

func TestEveryCommandHasAnExampleAndIsInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range newParser(new(cli)).Model.Leaves(true) {
		if _, examples, _ := strings.Cut(command.Detail, "Example"); checkInvocations(t, examples) == 0 {
			t.Errorf("the help of %q has no example", command.FullPath())
		}
		if name := strings.Fields(command.Path())[0]; !strings.Contains(string(page), "`"+name) {
			t.Errorf("docs/commands.md lacks %q", name)
		}
	}
}

func TestDocsLinkToWhatExists(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)[#)]`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.ToSlash(filepath.Join(filepath.Dir(path), match[1]))
			if _, err := fs.Stat(os.DirFS("../.."), strings.TrimPrefix(target, "../../")); err != nil {
				t.Error(err)
			}
		}
	})
}
