// Command bench times every jevctx command and hook as a whole process, beside git and Node
// where they do the same work, and prints a Markdown table. Run it from a clone:
//
//	go run -C cmd/bench .
//	go run -C cmd/bench . --only 'render|hook' --session ~/real.jsonl --corpus ~/sessions
//	go run -C cmd/bench . --against ~/jevctx-released
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Only    *regexp.Regexp `placeholder:"REGEXP" default:"." help:"Measure only the rows whose names match."`
	Binary  string         `type:"existingfile" help:"A jevctx to measure. Left out, this clone is built."`
	Against string         `type:"existingfile" help:"Another jevctx, to measure each command beside in place of git and Node."`
	Session string         `type:"existingfile" help:"A real Pi session of about 1,000 records, in place of the generated one."`
	Corpus  string         `type:"existingdir" help:"A folder of real sessions, in place of the generated ones."`
	Slow    bool           `help:"Also replay 10,000 messages."`
	Effort  time.Duration  `default:"700ms" help:"How long to repeat each measurement."`
}

// A bench runs everything in one scratch folder, with an empty environment.
type bench struct {
	options
	dir   string
	paths int
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == launcherFlag {
		launch(os.Args[2:])
		return
	}
	var b bench
	kong.Parse(&b.options, kong.Name("bench"))
	var err error
	b.dir, err = os.MkdirTemp("", "jevctx-bench")
	b.check(err)
	defer os.RemoveAll(b.dir)
	if b.Binary == "" {
		b.Binary = b.path("jevctx.exe")
		// As in a release. Linking the C library would add half a millisecond to every call.
		b.check(os.Setenv("CGO_ENABLED", "0"))
		b.output("go", "build", "-C", "../jevctx", "-trimpath", "-o", b.Binary)
	}
	fmt.Printf("%s/%s, %d cores, %s, Node %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.output("git", "--version"), b.output("node", "--version"))
	fmt.Println("| Measure | jevctx | Peak memory | Beside | Ratio | Target |\n|---|--:|--:|---|--:|---|")
	b.sessions()
	b.outputs()
	b.proxy()
	b.skills()
	b.corpus()
	b.manySessions()
	b.growth()
}

func (b *bench) check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		_ = os.RemoveAll(b.dir)
		os.Exit(1)
	}
}

// output runs a tool in the user's own environment.
func (b *bench) output(command ...string) string {
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		b.check(fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, output))
	}
	return strings.TrimSpace(string(output))
}

// path returns a new path that ends in name.
func (b *bench) path(name string) string {
	b.paths++
	dir := filepath.Join(b.dir, fmt.Sprint(b.paths))
	b.check(os.Mkdir(dir, 0o700))
	return filepath.Join(dir, name)
}

func (b *bench) file(name string, data []byte) string {
	path := b.path(name)
	b.check(os.WriteFile(path, data, 0o600))
	return path
}
