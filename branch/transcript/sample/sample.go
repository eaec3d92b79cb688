// Package sample makes up sessions, logs and skills of any size, for benchmarks and stress tests.
// A seed always gives the same bytes.
package sample

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A writer makes up text in which, as in real text, a few words are common and most are rare.
type writer struct {
	*rand.Rand
	rank *rand.Zipf
}

func newWriter(seed uint64) writer {
	random := rand.New(rand.NewPCG(seed, 8))
	return writer{random, rand.NewZipf(random, 1.15, 2, 30000)}
}

func (w writer) word() string {
	const consonants, vowels = "tnsrldcmpbgf", "eaoiu"
	var word []byte
	for n := w.rank.Uint64() + 60; n > 0; n /= 60 {
		word = append(word, consonants[n%12], vowels[n/12%5])
	}
	return string(word)
}

func (w writer) words(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = w.word()
	}
	return strings.Join(words, " ")
}

func (w writer) code(lines int) string {
	var code strings.Builder
	for range lines/6 + 1 {
		a, b, c := w.word(), w.word(), w.word()
		fmt.Fprintf(&code, "// %s.\nexport function %s(%s: Options): Promise<string[]> {\n\tconst %s = await %s.%s(%d);\n", w.words(8), a, b, c, b, w.word(), w.IntN(99))
		fmt.Fprintf(&code, "\tif (!%s) throw new Error(\"%s\");\n\treturn %[1]s.map((item) => item.%[3]s);\n}\n", c, w.words(4), w.word())
	}
	return code.String()
}

// Log writes a test run of so many lines, with one failure two thirds of the way in.
func Log(out io.Writer, seed uint64, lines int) error {
	w, buffered := newWriter(seed), bufio.NewWriter(out)
	for line := 0; line < lines; line += 2 {
		name := "Test_" + w.word() + "_" + w.word()
		fmt.Fprintf(buffered, "=== RUN   %s\n", name)
		if line/2 == lines/3 {
			fmt.Fprintf(buffered, "    %s_test.go:%d: got %q, want %q\n--- FAIL: %s (0.01s)\n", w.word(), w.IntN(400), w.words(3), w.words(3), name)
		} else {
			fmt.Fprintf(buffered, "--- PASS: %s (0.%02ds)\n", name, w.IntN(40))
		}
	}
	fmt.Fprintf(buffered, "FAIL\nFAIL\texample.com/%s\t%d.%03ds\n", w.word(), w.IntN(99), w.IntN(999))
	return buffered.Flush()
}

type object = map[string]any

// Session returns the lines of a Pi session in which an agent reads, edits and tests. Records average 2.4 KB.
func Session(seed uint64, records int) [][]byte {
	w := newWriter(seed)
	now := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	lines := [][]byte{fmt.Appendf(nil, `{"type":"session","version":3,"id":"sample-%d","timestamp":%q,"cwd":"/project"}`+"\n", seed, now.Format(time.RFC3339))}
	parent := "null"
	add := func(message object) {
		now = now.Add(time.Duration(1+w.IntN(9)) * time.Second)
		message["timestamp"] = now.UnixMilli()
		id := fmt.Sprintf(`"%08x"`, w.Uint32())
		data, _ := json.Marshal(message) // Maps of strings and numbers always encode.
		lines = append(lines, fmt.Appendf(nil, `{"type":"message","id":%s,"parentId":%s,"timestamp":%q,"message":%s}`+"\n", id, parent, now.Format(time.RFC3339), data))
		parent = id
	}
	text := func(text string) object { return object{"type": "text", "text": text} }
	reply := func(stop string, content ...object) {
		add(object{"role": "assistant", "content": content, "api": "anthropic-messages", "provider": "anthropic", "model": "claude-sonnet-4-5", "stopReason": stop})
	}
	for len(lines) < records {
		add(object{"role": "user", "content": []object{text(w.words(10 + w.IntN(40)))}})
		for range 2 + w.IntN(10) {
			call := fmt.Sprintf("toolu_%016x", w.Uint64())
			tool, arguments, result := w.exchange(seed)
			reply("toolUse", text(w.words(5+w.IntN(30))), object{"type": "toolCall", "id": call, "name": tool, "arguments": arguments})
			add(object{"role": "toolResult", "toolCallId": call, "toolName": tool, "content": []object{text(result)}, "isError": false})
		}
		reply("stop", text(w.words(30+w.IntN(150))))
	}
	return lines[:records]
}

func (w writer) exchange(seed uint64) (tool string, arguments object, result string) {
	file := w.Uint64N(300)
	path := fmt.Sprintf("src/module%d.ts", file)
	switch w.IntN(5) {
	case 0, 1:
		return "read", object{"path": path}, newWriter(seed<<16 + file).code(40 + int(file))
	case 2:
		return "edit", object{"path": path, "oldText": w.code(5), "newText": w.code(10)}, "Successfully replaced text in " + path + "."
	case 3:
		var log strings.Builder
		_ = Log(&log, w.Uint64(), 20+w.IntN(200))
		return "bash", object{"command": "go test -v ./..."}, log.String()
	}
	pattern := w.word()
	for range 1 + w.IntN(30) {
		result += fmt.Sprintf("src/module%d.ts:%d:\treturn %s.%s();\n", w.IntN(300), w.IntN(300), pattern, w.word())
	}
	return "bash", object{"command": "rg -n " + pattern}, result
}

// Skills writes so many skills into dir, and returns a task to search for.
func Skills(dir string, count int) (task string, err error) {
	w := newWriter(1)
	for i := range count {
		name := fmt.Sprintf("%s-%s-%d", w.word(), w.word(), i)
		text := fmt.Sprintf("---\nname: %s\ndescription: %s. Use when %s.\n---\n\n%s", name, w.words(20), w.words(15), w.code(100))
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(dir, name, "SKILL.md"), []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	return w.words(12), nil
}

// Messages returns the messages of an Anthropic conversation of about size bytes. It ends with a result.
func Messages(seed uint64, size int) (messages [][]byte) {
	w := newWriter(seed)
	add := func(role string, block object) {
		message, _ := json.Marshal(object{"role": role, "content": []object{block}})
		messages = append(messages, message)
		size -= len(message)
	}
	for n := 0; size > 0; n++ {
		if n%10 == 0 {
			add("user", object{"type": "text", "text": w.words(20)})
		}
		id := fmt.Sprintf("toolu_%d_%d", seed, n)
		tool, arguments, result := w.exchange(seed + uint64(n))
		add("assistant", object{"type": "tool_use", "id": id, "name": tool, "input": arguments})
		add("user", object{"type": "tool_result", "tool_use_id": id, "content": result})
	}
	return messages
}
