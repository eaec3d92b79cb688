package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A job is some commands that are timed together.
type job struct {
	// prepare runs before each repeat, untimed.
	prepare  func()
	commands [][]string
	stdin    string
	// mustPrint is text without which the output shows that the work was not done.
	mustPrint string
}

// A cost is what a job took.
type cost struct {
	time time.Duration
	// memory is the peak resident size in bytes, or 0 where the system does not say.
	memory int64
}

func (b *bench) jevctx(store string, args ...string) job {
	return job{commands: [][]string{slices.Concat([]string{b.Binary, "--store", store}, args)}}
}

func (j job) after(prepare func()) job {
	j.prepare = prepare
	return j
}

// run runs a job once. Its output stays in b.stdout() until the next.
func (b *bench) run(j job) (total cost) {
	if j.prepare != nil {
		j.prepare()
	}
	self, err := os.Executable()
	b.check(err)
	for _, command := range j.commands {
		launcher := exec.Command(self, slices.Concat([]string{launcherFlag, j.stdin, b.stdout()}, command)...)
		launcher.Dir = b.dir
		launcher.Env = []string{"HOME=" + b.dir, "USERPROFILE=" + b.dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		var stderr bytes.Buffer
		launcher.Stderr = &stderr
		report, err := launcher.Output()
		var one cost
		if err == nil {
			_, err = fmt.Sscan(string(report), &one.time, &one.memory)
		}
		if err != nil {
			b.check(fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, &stderr))
		}
		total = cost{total.time + one.time, max(total.memory, one.memory)}
	}
	if j.mustPrint != "" && !bytes.Contains(b.printed(), []byte(j.mustPrint)) {
		b.check(fmt.Errorf("%s did not print %s: %.300s", j.commands, j.mustPrint, b.printed()))
	}
	return total
}

func (b *bench) stdout() string { return b.dir + "/stdout" }

func (b *bench) printed() []byte {
	output, err := os.ReadFile(b.stdout())
	b.check(err)
	return output
}

const (
	fewestRepeats = 3
	mostRepeats   = 25
	// slowJob is a time past which one run is enough.
	slowJob = 5 * time.Second
)

// measure runs the jobs in turn, so that noise falls on all alike, and returns the median cost of each.
func (b *bench) measure(jobs ...job) []cost {
	times := make([][]time.Duration, len(jobs))
	memories := make([][]int64, len(jobs))
	start := time.Now()
	for repeat := range mostRepeats {
		if repeat >= fewestRepeats && time.Since(start) >= b.Effort {
			break
		}
		for i, j := range jobs {
			c := b.run(j)
			times[i] = append(times[i], c.time)
			memories[i] = append(memories[i], c.memory)
		}
		if repeat == 0 && time.Since(start) > slowJob {
			break
		}
	}
	costs := make([]cost, len(jobs))
	for i := range jobs {
		costs[i] = cost{median(times[i]), median(memories[i])}
	}
	return costs
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// launcherFlag makes this program time one command. A child's peak memory starts at its
// parent's on Linux, so the parent must be a new process that holds nothing.
const launcherFlag = "--launch"

// launch takes the files for stdin and stdout, and then the command.
func launch(args []string) {
	exit := func(err error) {
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	command := exec.Command(args[2], args[3:]...)
	var err error
	if args[0] != "" {
		command.Stdin, err = os.Open(args[0])
		exit(err)
	}
	// ext4 flushes a file that is truncated and written again, which would be timed.
	_ = os.Remove(args[1])
	command.Stdout, err = os.Create(args[1])
	exit(err)
	command.Stderr = os.Stderr
	start := time.Now()
	exit(command.Run())
	fmt.Println(int64(time.Since(start)), peakMemory(command.ProcessState))
}
