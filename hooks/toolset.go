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
func (h *handler) start(context.Context) (protocol.Answer, error) {
	config, err := h.layers.Resolve(nil)
	if err != nil {
		return protocol.Answer{}, err
	}
	shown := &protocol.Toolset{}
	for _, tool := range tools.For(config) {
		spec := protocol.ToolSpec{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
		shown.Tools = append(shown.Tools, spec)
	}
	if config.Skills == settings.SkillsSearch {
		shown.Catalog = tools.CatalogNote
	}
	sent, err := json.Marshal(shown)
	shown.ID = fmt.Sprintf("%016x", xxh3.Hash(sent))
	shown.Hints = config.Skills != settings.SkillsOff
	return protocol.Answer{Toolset: shown}, err
}

func (h *handler) caller() tools.Caller {
	return tools.Caller{
		Repo:    h.repo,
		Layers:  h.layers,
		Host:    h.host.Name,
		Session: h.event.Session,
		Agent:   h.event.Agent,
		Folder:  h.event.Folder,
	}
}

func (h *handler) runTool(ctx context.Context) (protocol.Answer, error) {
	text, failed := tools.Run(ctx, h.caller(), h.event.Name, h.event.Arguments)
	return protocol.Answer{Text: text, Failed: failed}, nil
}

// prompt keeps the host's list of skills, and answers with a hint about the skills that fit.
func (h *handler) prompt(ctx context.Context) (protocol.Answer, error) {
	if h.event.Skills != "" {
		if err := tools.UseSkillList(h.caller(), []byte(h.event.Skills)); err != nil {
			return protocol.Answer{}, fmt.Errorf("keep the list of skills: %w", err)
		}
	}
	return protocol.Answer{Text: tools.Hint(ctx, h.caller(), h.event.Text)}, nil
}
