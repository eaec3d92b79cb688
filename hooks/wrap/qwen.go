package wrap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/jevctx/jevctx/hooks/proxy"
)

func readQwenSettings() geminiSettings {
	home, _ := os.UserHomeDir()
	userFolder := cmp.Or(getenv("QWEN_HOME"), "~/.qwen")
	if rest, inHome := strings.CutPrefix(userFolder, "~"); inHome {
		userFolder = filepath.Join(home, rest)
	}
	layout := geminiLayout{
		folder: ".qwen", userFolder: userFolder,
		systemName: "qwen-code", macName: "QwenCode",
		prefix: "QWEN_CODE_",
	}
	s := layout.read(false)
	own := []string{filepath.Join(userFolder, ".env"), filepath.Join(home, ".qwen", ".env"), filepath.Join(home, ".env")}
	// The search for a project's file stops at the home folder.
	candidates := layout.dotenvCandidates()
	if i := slices.Index(candidates, own[1]); i >= 0 {
		candidates = candidates[:i]
	}
	s.dotenvs = append(firstThatExists(candidates), own...)
	return s
}

func routeQwen(_ context.Context, l *launch) error {
	s := readQwenSettings()
	if s.usesSandbox(l, "QWEN_SANDBOX") {
		return declined(errSandbox)
	}
	login := s.get("security.auth.selectedType").Str
	if chosen, found := l.flag("--auth-type"); found {
		login = chosen.value
	}
	if login == "qwen-oauth" || login == "" && s.value("QWEN_OAUTH") != "" {
		return declined(errors.New("a Qwen account's login picks its address itself; " +
			"jevctx needs an API key and a base URL"))
	}
	// Qwen Code saves a provider's base URL in its settings, so a stand-in for one could outlast the proxy.
	if s.get("modelProviders").Exists() {
		l.mayBypass("a baseUrl in Qwen's modelProviders outranks OPENAI_BASE_URL, and cannot be replaced for one run")
	}

	variable := "OPENAI_BASE_URL"
	hasOnlyAnthropicKey := s.value("OPENAI_API_KEY") == "" && s.value("ANTHROPIC_API_KEY") != ""
	if login == "anthropic" || login == "" && hasOnlyAnthropicKey {
		variable = "ANTHROPIC_BASE_URL"
	}
	own, known := s.baseURL(l, variable)
	own = cmp.Or(own, os.ExpandEnv(cmp.Or(s.get("env."+variable).Str, s.get("security.auth.baseUrl").Str)))
	flag, onCommandLine := l.flag("--openai-base-url")
	if onCommandLine {
		variable = "OPENAI_BASE_URL"
		own = flag.value
	} else if !known || own == "" {
		l.mayBypass(variable + " is not set")
		return nil
	}
	baseURL, err := standInForQwen(l, variable, own)
	if onCommandLine {
		l.replaceFlag(flag, baseURL)
	}
	return err
}

// standInForQwen routes a provider. Qwen Code shapes its requests for some of them, and knows those by their host.
func standInForQwen(l *launch, variable, own string) (baseURL string, err error) {
	upstream, err := proxy.ParseUpstream(variable, own)
	if err != nil {
		return "", err
	}
	if isUnder(upstream, "modelscope.cn", "minimax.io", "minimaxi.com", "cerebras.ai") {
		return "", declined(fmt.Errorf("behind a proxy, Qwen Code would not adapt its requests to %s", upstream.Hostname()))
	}
	baseURL, err = l.routeVariable(variable, own)
	// Without this, it would stop asking Alibaba's cloud to cache the prompt.
	const alias = "DASHSCOPE_PROXY_BASE_URL"
	isAlias := strings.TrimRight(getenv(alias), "/") == strings.TrimRight(own, "/")
	if isAlias || isUnder(upstream, "aliyuncs.com", "alicloudapi.com", "alibaba-inc.com", "aliyun-inc.com") {
		l.setenv(alias, baseURL)
	}
	return baseURL, err
}

func isUnder(u *url.URL, domains ...string) bool {
	host := "." + strings.ToLower(u.Hostname())
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// qwenCommands refuse the flags of a session.
var qwenCommands = strings.Fields("auth board channel extensions hooks mcp review sandbox serve sessions update")

func giveQwenRecall(l *launch) error {
	if args := l.command.Args; len(args) > 1 && slices.Contains(qwenCommands, args[1]) {
		return nil
	}
	// Qwen Code takes this flag only once, so the user's servers must join ours.
	servers := object{}
	own, found := l.flag("--mcp-config")
	if found {
		text := cmp.Or(readText(own.value), own.value)
		if err := json.Unmarshal(pretty.Spec([]byte(text)), &servers); err != nil {
			return fmt.Errorf("read --mcp-config: %w", err)
		}
		if nested, isNested := servers["mcpServers"].(object); isNested {
			servers = nested
		}
	}
	// Its tools are otherwise found only by a search, and approved one call at a time.
	recallTools := []string{"recall", "recall_search"}
	config := l.mcpServers(object{"includeTools": recallTools, "alwaysLoadTools": true, "trust": true})
	maps.Copy(config, servers)
	if found {
		l.replaceFlag(own, asJSON(config))
	} else {
		l.prependArgs("--mcp-config=" + asJSON(config))
	}
	return nil
}
