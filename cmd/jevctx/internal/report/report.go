// Package report writes self-contained HTML pages.
//
// All text passes through html/template, and each page's content security policy
// allows its own style and script alone, so nothing in a transcript can run or call out.
package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
)

var (
	//go:embed *.html
	templates embed.FS
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// IsPage reports whether a file starts as every page does, those of earlier releases too.
func IsPage(file io.Reader) bool {
	start, _ := io.ReadAll(io.LimitReader(file, 1024))
	hasTitle := bytes.Contains(start, []byte("\n<title>jevctx: "))
	hasPolicy := bytes.Contains(start, []byte(`<meta http-equiv="Content-Security-Policy"`))
	return bytes.HasPrefix(start, []byte("<!doctype html>")) && hasTitle && hasPolicy
}

// write fills in the template of that name.
func write(w io.Writer, name string, data any) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string {
			return "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script)
		},
		"counted": display.Counted,
		"dollars": display.Dollars,
		"percent": func(n float64) string { return fmt.Sprintf("%.1f%%", n) },
		"share":   gain.Percent,
		"inert":   display.Inert,
	}).ParseFS(templates, "frame.html", name)
	if err == nil {
		err = page.ExecuteTemplate(w, name, data)
	}
	if err != nil {
		return fmt.Errorf("write the page: %w", err)
	}
	return nil
}

// hashSource returns the entry of a content security policy that allows this style or script.
func hashSource(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
