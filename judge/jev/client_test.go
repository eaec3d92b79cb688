package jev_test

import (
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge/jev"
)

func TestCleanURL(t *testing.T) {
	for base, want := range map[string]string{
		"https://API.example.com//":          "https://api.example.com",
		"https://example.com/api/v1":         "https://example.com/api",
		"https://example.com/v1/systemone":   "https://example.com",
		"http://localhost:11434":             "http://localhost:11434",
		"http://[::1]:80/":                   "http://[::1]:80",
		"http://example.com":                 "",
		"http://127.0.0.1.example.com":       "",
		"https://bo:hunter2@example.com":     "",
		"https://example.com/?key=hunter2":   "",
		"example.com":                        "",
		"ftp://example.com/hunter2":          "",
		"https://example.com:hunter2/broken": "",
	} {
		got, err := jev.CleanURL(base)
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("CleanURL(%q) = %q, %v", base, got, err)
		}
	}
}
