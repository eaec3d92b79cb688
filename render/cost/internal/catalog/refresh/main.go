// Refresh prints prices.tsv from an installed copy of the npm package @earendil-works/pi-ai. scripts/prices runs it.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/render/cost/internal/catalog"
)

// preferred are the routes whose price stands for a model where its own route is not known: vendors, then large gateways.
var preferred = []string{
	"anthropic", "openai", "google", "deepseek", "xai", "moonshotai", "zai", "minimax", "xiaomi", "mistral", "meta",
	"vercel-ai-gateway", "openrouter", "opencode",
}

type model struct {
	ID, Provider, Type string
	ContextWindow      int
	Cost               struct {
		Input, Output, CacheRead, CacheWrite float64
		Tiers                                []struct{ InputTokensAbove float64 }
	}
}

func (m model) name() string { return strings.Join(catalog.Words(m.ID), "-") }

func (m model) rank() int {
	if rank := slices.Index(preferred, m.Provider); rank >= 0 {
		return rank
	}
	return len(preferred)
}

// prices gives the input price where the catalog has none for the cache, since there is then no discount or surcharge.
func (m model) prices() string {
	c := m.Cost
	return fmt.Sprintf("%.6g\t%.6g\t%.6g\t%.6g", c.Input, cmp.Or(c.CacheRead, c.Input), max(c.CacheWrite, c.Input), c.Output)
}

func read(path string, value any) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: refresh PACKAGE_FOLDER")
	}
	var source struct{ Name, Version, Author, License string }
	read(filepath.Join(os.Args[1], "package.json"), &source)
	files, _ := filepath.Glob(filepath.Join(os.Args[1], "dist/providers/data/[a-z]*.json"))
	var models []model
	for _, file := range files {
		var byAPI map[string]map[string]model
		read(file, &byAPI)
		for _, listed := range byAPI {
			for _, m := range listed {
				if m.Type == "chat" && m.Cost.Input > 0 {
					models = append(models, m)
				}
			}
		}
	}
	if len(models) == 0 {
		log.Fatal("the package lists no priced model")
	}
	slices.SortFunc(models, func(a, b model) int {
		return cmp.Or(cmp.Compare(a.name(), b.name()), a.rank()-b.rank(), cmp.Compare(a.Provider, b.Provider), len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID))
	})
	models = slices.CompactFunc(models, func(a, b model) bool { return a.name() == b.name() && a.Provider == b.Provider })

	fmt.Printf("# Written by scripts/prices from %s %s, by %s, under the %s licence.\n", source.Name, source.Version, source.Author, source.License)
	fmt.Println("# Model, route, US dollars for a million tokens of input, cache read, cache write and output, and context window.")
	fmt.Println("# Then, where long requests cost more: from how many tokens.")
	var first model
	for _, m := range models {
		if m.name() != first.name() {
			first = m
			m.Provider = ""
		} else if m.prices() == first.prices() {
			continue
		}
		fmt.Printf("%s\t%s\t%s\t%d", m.name(), m.Provider, m.prices(), m.ContextWindow)
		if tiers := m.Cost.Tiers; len(tiers) > 0 {
			fmt.Printf("\t%.0f", tiers[0].InputTokensAbove)
		}
		fmt.Println()
	}
}
