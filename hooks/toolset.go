package hooks

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/internal/tools"
	"github.com/jevctx/jevctx/render/settings"
)

// start goes by the user's settings and not the branch's, since a host has one set of tools for all its sessions.
func (h *handler) start() (protocol.Answer, error) {
	config, err := h.layers.Resolve(nil)
	if err != nil {
		return protocol.Answer{}, err
	}
	shown := &protocol.Toolset{}
	for _, tool := range tools.For(config) {
		shown.Tools = append(shown.Tools, protocol.ToolSpec{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
	}
	if config.Skills == settings.SkillsSearch {
		shown.Catalog = tools.CatalogNote
	}
	sent, err := json.Marshal(shown)
	shown.ID, shown.Hints = fmt.Sprintf("%016x", xxh3.Hash(sent)), config.Skills != settings.SkillsOff
	return protocol.Answer{Toolset: shown}, err
}

func (h *handler) caller(event protocol.Event) tools.Caller {
	return tools.Caller{Repo: h.Repo, Layers: h.layers, Host: h.Host.Name, Session: event.Session, Agent: event.Agent, Folder: event.Folder}
}

func (h *handler) prompt(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	if event.Skills != "" {
		if err := tools.UseSkillList(h.caller(event), []byte(event.Skills)); err != nil {
			return protocol.Answer{}, fmt.Errorf("keep the list of skills: %w", err)
		}
	}
	return protocol.Answer{Text: tools.Hint(ctx, h.caller(event), event.Text)}, nil
}
