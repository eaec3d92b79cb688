//go:build hosts && linux

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// OpenCode is slow to start, so it runs as a server across turns, as it does for its users.
type server struct {
	*exec.Cmd
	address string
}

// restart makes the next turn a resume in a new process.
func (w *world) restart() {
	if w.server != nil {
		_ = w.server.Cancel()
		_ = w.server.Wait()
		w.server = nil
	}
}

func (w *world) serve(program string) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	address := listener.Addr().(*net.TCPAddr)
	w.must(listener.Close())
	command := w.command(program, "serve", "--hostname", "127.0.0.1", "--port", fmt.Sprint(address.Port))
	stdout, err := command.StdoutPipe()
	w.must(err)
	w.must(command.Start())
	for reader, line := bufio.NewReader(stdout), ""; !strings.Contains(line, "listening"); {
		line, err = reader.ReadString('\n')
		w.must(err)
	}
	return &server{command, address.String()}
}

// call returns the answer of the program's server, which it starts if need be. With no body it is a GET.
func (w *world) call(program, path string, body object) gjson.Result {
	w.Helper()
	if w.server == nil {
		w.server = w.serve(program)
	}
	method, content := http.MethodGet, new(bytes.Buffer)
	if body != nil {
		method = http.MethodPost
		w.must(json.NewEncoder(content).Encode(body))
	}
	request, err := http.NewRequest(method, "http://"+w.server.address+path, content)
	w.must(err)
	request.SetBasicAuth("opencode", "dummy")
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	w.must(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		w.Fatalf("%s %s: %s %v\n%s", method, path, response.Status, err, data)
	}
	return gjson.ParseBytes(data)
}

var (
	opencodeProgram   = installed("opencode", "@opencode/cli-linux-ARCH/bin/opencode")
	opencodeV1Program = installed("opencode-v1", "opencode-linux-ARCH/bin/opencode")
	opencodeEnv       = []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true"}
)

type opencode struct {
	plainTools
	session string
}

func (*opencode) configure(w *world) {
	w.env = append(append(w.env, opencodeEnv...), "OPENCODE_PASSWORD=dummy")
	w.write("home/.config/opencode/opencode.json", fmt.Sprintf(`{"model":"mock/%[2]s","update":"disable","share":"disabled",
		"experimental":{"machine_relays":false},"compaction":{"keep":{"tokens":10}},
		"providers":{"mock":{"package":"@opencode/ai/providers/anthropic","settings":{"baseURL":"%[1]s/v1","apiKey":"dummy"},
		"models":{"%[2]s":{"limit":{"context":1000000,"output":4096}}}}}}`, w.model.URL, modelName))
}

func (o *opencode) call(w *world, action string, body object) gjson.Result {
	if o.session == "" {
		o.session = w.call(opencodeProgram, "/api/session", object{"title": "t", "location": object{"directory": w.project}}).Get("data.id").Str
	}
	return w.call(opencodeProgram, "/api/session/"+o.session+"/"+action, body)
}

func (o *opencode) wait(w *world) {
	w.call(opencodeProgram, "/api/experimental/session/"+o.session+"/wait", object{})
}

func (o *opencode) prompt(w *world, text string) {
	o.call(w, "prompt", object{"text": text})
	o.wait(w)
}

func (o *opencode) compact(w *world) {
	o.call(w, "compact", object{})
	o.wait(w)
}

func (o *opencode) fork(w *world) { o.session = o.call(w, "fork", object{}).Get("data.id").Str }

func (o *opencode) slash(w *world, line string) string {
	name, args, _ := strings.Cut(line[1:], " ")
	o.call(w, "command", object{"name": name, "text": args})
	return o.call(w, "inbox", nil).Raw
}

func (*opencode) shell(id, command string) step {
	return step{CallID: id, Tool: "shell", Input: object{"command": command}}
}

func (*opencode) read(_ *world, id, file string) step {
	return step{CallID: id, Tool: "read", Input: object{"path": file}}
}

type opencodeV1 struct {
	plainTools
	session string
}

func (*opencodeV1) configure(w *world) {
	w.env = append(append(w.env, opencodeEnv...), "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1")
	w.write("home/.config/opencode/opencode.json", fmt.Sprintf(`{"model":"mock/%[2]s","share":"disabled","permission":"allow",
		"provider":{"mock":{"npm":"@ai-sdk/anthropic","options":{"baseURL":"%[1]s/v1","apiKey":"dummy"},
		"models":{"%[2]s":{"limit":{"context":1000000,"output":4096}}}}}}`, w.model.URL, modelName))
}

func (o *opencodeV1) call(w *world, action string, body object) gjson.Result {
	if o.session == "" {
		o.session = w.call(opencodeV1Program, "/session", object{"title": "t"}).Get("id").Str
	}
	return w.call(opencodeV1Program, "/session/"+o.session+"/"+action, body)
}

func (o *opencodeV1) prompt(w *world, text string) {
	o.call(w, "message", object{"parts": []object{{"type": "text", "text": text}}})
}

func (o *opencodeV1) compact(w *world) {
	o.call(w, "summarize", object{"providerID": "mock", "modelID": modelName})
}

func (o *opencodeV1) fork(w *world) { o.session = o.call(w, "fork", object{}).Get("id").Str }

// slash returns the prompt that the command became.
func (o *opencodeV1) slash(w *world, line string) string {
	name, args, _ := strings.Cut(line[1:], " ")
	o.call(w, "command", object{"command": name, "arguments": args})
	messages := w.requests(false)[0].Messages
	return messages[len(messages)-1]
}

func (*opencodeV1) shell(id, command string) step {
	return step{CallID: id, Tool: "bash", Input: object{"command": command, "description": "run"}}
}

func (*opencodeV1) read(w *world, id, file string) step {
	return step{CallID: id, Tool: "read", Input: object{"filePath": filepath.Join(w.project, file)}}
}

// A single run exits as soon as its turn ends.
func TestOpenCodeRunImportsBeforeItExits(t *testing.T) {
	forEach(t, []string{"opencode", "opencode-v1"}, func(w *world) {
		w.model.Script(step{Text: "The last word."})
		if w.name == "opencode" {
			w.run(opencodeProgram, "run", "--standalone", "--title", "t", "hello")
		} else {
			w.run(opencodeV1Program, "run", "--title", "t", "hello")
		}
		w.imported("The last word.")
	})
}

func TestOpenCodeStatusLine(t *testing.T) {
	forEach(t, []string{"opencode"}, func(w *world) {
		w.writeBuild(5000)
		w.model.Script(w.shell("build", "make build"))
		screen := w.inTerminal("'" + opencodeProgram + "' --standalone --prompt build")
		w.eventually("the status line shows the saving", func() bool { return bytes.Contains(screen(), []byte("saved")) })
	})
}

func TestOpenCodeSideQuestionsSeeTheSameView(t *testing.T) {
	forEach(t, []string{"opencode"}, func(w *world) {
		w.sweep()
		w.driver.(*opencode).call(w, "generate", object{"prompt": "by the way"})
		w.shortened(w.requests(false)[0])
	})
}
