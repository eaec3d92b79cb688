package main

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/jevctx/jevctx/render/display"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// A palette colours text if it is true.
type palette bool

func paletteFor(file *os.File) palette {
	return palette(isTerminal(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

func (p palette) paint(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[m"
}

func (p palette) bold(text string) string   { return p.paint("1", text) }
func (p palette) faint(text string) string  { return p.paint("2", text) }
func (p palette) red(text string) string    { return p.paint("31", text) }
func (p palette) green(text string) string  { return p.paint("32", text) }
func (p palette) yellow(text string) string { return p.paint("33", text) }
func (p palette) cyan(text string) string   { return p.paint("36", text) }

// columns returns the terminal's width, if stdout is one.
func columns() (width int, terminal bool) {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	return width, err == nil && width > 0
}

// page shows what write produces, through a pager on a terminal. The store is free while the user reads.
func (e *env) page(write func(w io.Writer) error) error {
	pager := strings.Fields(cmp.Or(os.Getenv("JEVCTX_PAGER"), os.Getenv("PAGER"), "less"))
	if !isTerminal(os.Stdout) {
		return write(e.stdout)
	}
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	e.repo.Refresh()
	if _, rows, err := term.GetSize(int(os.Stdout.Fd())); err == nil && len(pager) > 0 && bytes.Count(text.Bytes(), []byte("\n")) >= rows {
		command := exec.Command(pager[0], pager[1:]...)
		command.Env = append([]string{"LESS=FRX"}, os.Environ()...)
		command.Stdin, command.Stdout, command.Stderr = &text, os.Stdout, os.Stderr
		if command.Start() == nil {
			// Ctrl-C belongs to the pager, and how the user leaves it is no failure of ours.
			signal.Ignore(os.Interrupt)
			_ = command.Wait()
			return nil
		}
	}
	_, err := text.WriteTo(e.stdout)
	return err
}

// verbatim prints original text: byte for byte to a file or pipe, and unable to drive a terminal.
func (e *env) verbatim(write func(w io.Writer) error) error {
	if !isTerminal(os.Stdout) {
		return write(e.stdout)
	}
	return e.page(func(w io.Writer) error {
		var text strings.Builder
		if err := write(&text); err != nil || text.Len() == 0 {
			return err
		}
		_, err := io.WriteString(w, strings.TrimSuffix(display.Inert(text.String()), "\n")+"\n")
		return err
	})
}

// progress returns a bar that shows on a terminal only.
func (e *env) progress(total int, what string) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(e.stderr), progressbar.OptionSetVisibility(total > 1 && isTerminal(e.stderr)),
		progressbar.OptionSetDescription(what), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
}
