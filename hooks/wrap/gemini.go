package wrap

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/jevctx/jevctx/hooks/proxy"
)

const geminiAPI = "https://generativelanguage.googleapis.com"

func geminiFolder() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(getenv("GEMINI_CLI_HOME"), home), ".gemini")
}

func readGeminiSettings(l *launch) geminiSettings {
	layout := geminiLayout{
		folder: ".gemini", userFolder: geminiFolder(),
		systemName: "gemini-cli", macName: "GeminiCli",
		prefix: "GEMINI_CLI_", checksTrust: true,
	}
	_, skipsTrust := l.flag("--skip-trust")
	s := layout.read(skipsTrust || getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true")
	if getenv("GEMINI_CLI_TRUST_WORKSPACE") == "false" || getenv("GEMINI_RESTRICTED_MODE") == "true" {
		s.trusted = false
	}
	candidates := layout.dotenvCandidates()
	if _, found := l.flag("--ignore-env"); found || s.get("advanced.ignoreLocalEnv").Bool() {
		candidates = slices.DeleteFunc(candidates, func(file string) bool {
			return filepath.Base(filepath.Dir(file)) != layout.folder
		})
	}
	home := filepath.Dir(layout.userFolder)
	s.dotenvs = firstThatExists(append(candidates, filepath.Join(layout.userFolder, ".env"), filepath.Join(home, ".env")))
	return s
}

// routeGemini routes both of Google's APIs, since /auth can change from one to the other.
func routeGemini(_ context.Context, l *launch) error {
	s := readGeminiSettings(l)
	if s.usesSandbox(l, "GEMINI_SANDBOX") {
		return declined(errSandbox)
	}
	login := s.get("security.auth.selectedType").Str
	if login == "" {
		login = geminiLoginFromVariables(s)
		// Where no login is selected, Gemini CLI takes a base URL for a kind of login, and then refuses that kind.
		if login == "gemini-api-key" {
			l.setenv("GEMINI_CLI_AUTH_OVERRIDE", login)
		}
	}
	if login == "oauth-personal" || login == "compute-default-credentials" {
		return declined(errors.New("a Google account's login goes to Code Assist, whose terms allow no other software; " +
			"jevctx needs a Gemini API key or Vertex AI"))
	}

	if own, known := s.baseURL(l, "GOOGLE_GEMINI_BASE_URL"); known {
		if _, err := l.routeVariable("GOOGLE_GEMINI_BASE_URL", cmp.Or(own, geminiAPI)); err != nil {
			return err
		}
	}
	own, known := s.baseURL(l, "GOOGLE_VERTEX_BASE_URL")
	if own != "" {
		_, err := l.routeVariable("GOOGLE_VERTEX_BASE_URL", own)
		return err
	}
	if known {
		// With an API key, Gemini CLI keeps to these two locations and no others.
		usual := s.value("GOOGLE_CLOUD_LOCATION")
		if usual != "us" && usual != "eu" {
			usual = "global"
		}
		l.setenv("GOOGLE_VERTEX_BASE_URL", l.RouteFunc("", proxy.VertexUpstream(usual, "")))
	}
	return nil
}

func geminiLoginFromVariables(s geminiSettings) string {
	switch {
	case s.value("GOOGLE_GENAI_USE_GCA") == "true":
		return "oauth-personal"
	case s.value("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return "vertex-ai"
	case s.value("GEMINI_API_KEY") != "":
		return "gemini-api-key"
	case s.value("CLOUD_SHELL") == "true", s.value("GEMINI_CLI_USE_COMPUTE_ADC") == "true":
		return "compute-default-credentials"
	}
	return ""
}
