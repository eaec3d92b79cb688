package stream

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// inputEncodings returns data in each form that input may take. Each form can be repeated end to end.
func inputEncodings(data []byte) map[string][]byte {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(data)
	_ = writer.Close()
	encoder, _ := zstd.NewWriter(nil, zstd.WithZeroFrames(true))
	return map[string][]byte{"plain": data, "gzip": zipped.Bytes(), "zstd": encoder.EncodeAll(data, nil)}
}

func TestInputIsToldByContent(t *testing.T) {
	for _, text := range []string{"", "a", strings.Repeat("a line of a log\n", 999)} {
		for form, data := range inputEncodings([]byte(text)) {
			path := filepath.Join(t.TempDir(), "misleading.gz")
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			for _, name := range []string{path, "-"} {
				if got, err := Read(name, bytes.NewReader(data)); string(got) != text || err != nil {
					t.Errorf("%s from %s: %d bytes, %v", form, name, len(got), err)
				}
			}
			if form != "plain" {
				if _, err := Read("-", bytes.NewReader(data[:len(data)-3])); err == nil || !strings.Contains(err.Error(), "stdin") {
					t.Errorf("%s cut short: %v", form, err)
				}
			}
		}
	}
}

func TestLongInputIsReadWhole(t *testing.T) {
	text := bytes.Repeat([]byte("seventeen bytes.\n"), heldSize/16)
	if got, err := Read("-", bytes.NewReader(text)); !bytes.Equal(got, text) || err != nil {
		t.Errorf("read %d of %d bytes: %v", len(got), len(text), err)
	}
}

func TestBombsAreRefusedInLittleMemory(t *testing.T) {
	most := uint64(400 << 20)
	// Under the race detector a growing buffer is allocated twice.
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		most *= 2
	}
	for form, piece := range inputEncodings(bytes.Repeat([]byte("{}\n"), 1<<20)) {
		if form == "plain" {
			continue
		}
		var before, after runtime.MemStats
		bomb := bytes.Repeat(piece, 2000)
		runtime.ReadMemStats(&before)
		_, err := Read("-", bytes.NewReader(bomb))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errTooLarge) || used > most {
			t.Errorf("%s: allocated %d MiB: %v", form, used>>20, err)
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sparse files")
	}
	path := filepath.Join(t.TempDir(), "huge")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path, nil); !errors.Is(err, errTooLarge) || !strings.Contains(err.Error(), "4 GiB") {
		t.Errorf("OpenInput = %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	for _, data := range inputEncodings([]byte("some text\n")) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		in, err := open("-", bytes.NewReader(data))
		if err != nil {
			return
		}
		defer in.Close()
		got, _ := io.ReadAll(io.LimitReader(in, 1<<20))
		if len(data) > 0 && len(data) < 1<<20 && !bytes.ContainsAny(data[:1], "\x1f(P") && !bytes.Equal(got, data) {
			t.Errorf("plain input %q was read as %q", data, got)
		}
	})
}
