// Package mcp serves jevctx's tools to any MCP client.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/tools"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// A Server answers one client.
type Server struct {
	// Store is the store's folder. It is opened for each call, and not held between them.
	Store string
	// Folder is the working directory.
	Folder  string
	Version string
	// Warn reports trouble that does not stop a call.
	Warn func(error)

	mu      sync.Mutex
	offered []tools.Tool
}

// Serve answers the messages on in until the client leaves.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	// No change of tools is announced, as one in mid-session would cost the client its prompt cache.
	capabilities := &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}
	implementation := &sdk.Implementation{Name: "jevctx", Version: s.Version}
	server := sdk.NewServer(implementation, &sdk.ServerOptions{Capabilities: capabilities})
	s.offer(server)
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			switch method {
			case "server/discover":
				// The SDK's own answer would refuse the initialize of a client that probes and then falls back.
				return &sdk.DiscoverResult{
					SupportedVersions: sdk.SupportedProtocolVersions(),
					Capabilities:      capabilities,
					Cacheable:         sdk.Cacheable{CacheScope: "private"},
				}, nil
			case "tools/list":
				s.offer(server)
			}
			return next(ctx, method, request)
		}
	})
	return server.Run(ctx, &stream{in: in, out: out})
}

// offer brings the server's tools into line with the settings.
func (s *Server) offer(server *sdk.Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	caller := s.caller(nil)
	defer caller.Repo.Store.Close()
	defer caller.Repo.Close()
	wanted := tools.For(caller.Settings())
	for _, old := range s.offered {
		if !slices.ContainsFunc(wanted, func(tool tools.Tool) bool { return tool.Name == old.Name }) {
			server.RemoveTools(old.Name)
		}
	}
	for _, tool := range wanted {
		server.AddTool(&sdk.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema,
			// Codex asks for approval of every tool that is not marked read-only.
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: &tool.AsksJev},
		}, s.call)
	}
	s.offered = wanted
}

func (s *Server) call(ctx context.Context, request *sdk.CallToolRequest) (result *sdk.CallToolResult, err error) {
	// Hosts do not restart a server, and without it no marker can be recalled.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%s failed: %v", request.Params.Name, fault)
		}
	}()
	caller := s.caller(request.Params.Meta)
	// An idle server must not hold on to a log that gc has replaced.
	defer caller.Repo.Store.Close()
	text, failed := tools.Run(ctx, caller, request.Params.Name, request.Params.Arguments)
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: failed}, nil
}

// caller finds the session where each host gives it: Codex in a call's metadata,
// Claude Code in a file for its process or else the environment.
func (s *Server) caller(meta sdk.Meta) tools.Caller {
	layers, err := settings.Load()
	if err != nil {
		s.Warn(err)
	}
	caller := tools.Caller{Repo: &branch.Repo{Store: objects.Open(s.Store)}, Layers: layers, Folder: s.Folder}
	thread, _ := meta["threadId"].(string)
	claudeSession := os.Getenv("CLAUDE_CODE_SESSION_ID")
	switch {
	case thread != "":
		turn, _ := meta["x-codex-turn-metadata"].(map[string]any)
		session, _ := turn["session_id"].(string)
		caller.Host = hosts.Codex.Name
		caller.Session = cmp.Or(session, thread)
		if caller.Session != thread {
			caller.Agent = thread
		}
	case claudeSession != "":
		caller.Host = hosts.Claude.Name
		caller.Session = cmp.Or(hosts.ClaudeSession(os.Getppid()), claudeSession)
		caller.Folder = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), s.Folder)
	}
	return caller
}
