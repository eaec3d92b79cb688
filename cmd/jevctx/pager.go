package main

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"github.com/jevctx/jevctx/render/display"
)

// page shows what write produces, through a pager on a terminal. The store is free while the user reads.
func (e *env) page(write func(w io.Writer) error) error {
	if !isTerminal(os.Stdout) {
		return write(e.stdout)
	}
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	e.repo.Close()
	if fillsScreen(text.Bytes()) && showInPager(&text) {
		return nil
	}
	_, err := text.WriteTo(e.stdout)
	return err
}

func fillsScreen(text []byte) bool {
	_, rows, err := term.GetSize(int(os.Stdout.Fd()))
	return err == nil && bytes.Count(text, []byte("\n")) >= rows
}

// showInPager reports whether the user's pager could be started.
func showInPager(text io.Reader) bool {
	pager := strings.Fields(cmp.Or(os.Getenv("JEVCTX_PAGER"), os.Getenv("PAGER"), "less"))
	if len(pager) == 0 {
		return false
	}
	command := exec.Command(pager[0], pager[1:]...)
	command.Env = append([]string{"LESS=FRX"}, os.Environ()...)
	command.Stdin = text
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	if err := command.Start(); err != nil {
		return false
	}
	// Ctrl-C belongs to the pager, and how the user leaves it is no failure of ours.
	signal.Ignore(os.Interrupt)
	_ = command.Wait()
	return true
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
