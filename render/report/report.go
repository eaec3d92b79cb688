// Package report writes self-contained HTML pages.
//
// All text passes through html/template, and each page's content security policy
// allows its own style and script alone, so nothing in a transcript can run or call out.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/jevctx/jevctx/render/display"
)

var (
	//go:embed *.html
	templates embed.FS
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

func write(w io.Writer, name string, data any) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string {
			return "default-src 'none'; style-src " + allow(style) + "; script-src " + allow(script)
		},
		"compact": display.Compact,
		"counted": display.Counted,
		"change":  display.SizeChange,
		"inert":   display.Inert,
	}).ParseFS(templates, "frame.html", name)
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(w, name, data)
}

func allow(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
