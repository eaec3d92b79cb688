package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/jevctx/jevctx/render/engine"
)

// An agent loop keeps its whole history, and prunes it before each request.
func Example() {
	store, err := os.MkdirTemp("", "jevctx")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(store)
	pruner := engine.Open(store)
	defer pruner.Close()

	type object = map[string]any
	messages := []object{{"role": "user", "content": "Why does the build fail?"}}
	var sent []byte
	for step := range 40 {
		request, err := json.Marshal(object{"model": "gpt-5.6", "messages": messages})
		if err != nil {
			log.Panic(err)
		}
		if sent, err = pruner.Prune(context.Background(), "my-agent", request); err != nil {
			log.Panic(err)
		}
		// A real loop sends that to the model. Here the model always asks for another file.
		id, arguments := fmt.Sprint("call_", step), fmt.Sprintf(`{"path":"notes-%d.txt"}`, step)
		messages = append(messages,
			object{"role": "assistant", "tool_calls": []object{{"id": id, "type": "function", "function": object{"name": "read", "arguments": arguments}}}},
			object{"role": "tool", "tool_call_id": id, "content": strings.Repeat(fmt.Sprintf("a line of note %d\n", step), 400)})
	}

	// Offer the model a tool named recall, and answer it with the original.
	marker := regexp.MustCompile(`\[jevctx hid [^\]]* (\w+)\]`).FindSubmatch(sent)
	original, err := pruner.Recall(string(marker[1]))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(original == messages[2]["content"])
	// Output: true
}
