// Package catalog holds list prices, taken from the model catalog that Pi ships. prices.tsv carries its credit.
//
// The table is searched as text, so that it costs nothing until it is used.
// The refresh command beside it writes the table again.
package catalog

import (
	_ "embed"
	"strconv"
	"strings"
	"time"
	"unicode"
)

//go:embed prices.tsv
var table string

// An Entry is a model's prices in US dollars for a million tokens, and its context window in tokens.
type Entry struct {
	Input, Read, Write, Output, Window float64
	// LongFrom, if set, is the size past which a request has a surcharge.
	LongFrom float64
}

// Find returns a model's entry on a route, or else at its vendor.
// A name that is not listed is tried without its last words, such as "-preview" or a date,
// but never without its version.
func Find(model, route string) (Entry, bool) {
	words := Words(model)
	for len(words) > 0 {
		if entry, listed := findExact(strings.Join(words, "-"), route); listed {
			return entry, true
		}
		words = shortened(words)
	}
	return Entry{}, false
}

// FindFast returns the entry of a model's fast or priority service.
func FindFast(model string) (Entry, bool) {
	words := Words(model)
	for len(words) > 0 {
		if entry, listed := findExact(strings.Join(words, "-")+"-fast", ""); listed {
			return entry, true
		}
		// Once the model itself is listed, a shorter name would be another model's.
		if _, listed := findExact(strings.Join(words, "-"), ""); listed {
			break
		}
		words = shortened(words)
	}
	return Entry{}, false
}

func findExact(name, route string) (Entry, bool) {
	key := "\n" + name + "\t"
	start := strings.Index(table, key+"\t")
	if start < 0 {
		return Entry{}, false
	}
	// A model's own row comes first, and then those of the routes that charge otherwise.
	start += max(0, strings.Index(table[start:], key+route+"\t"))
	row, _, _ := strings.Cut(table[start+1:], "\n")
	return parse(row), true
}

// shortened returns a name without its date or its last word, or nothing if it ends in its version.
func shortened(words []string) []string {
	last := words[len(words)-1]
	switch {
	case endsInDate(words):
		return words[:len(words)-3]
	case len(last) <= 2 && unicode.IsDigit(rune(last[0])):
		return nil
	}
	return words[:len(words)-1]
}

// endsInDate reports whether a name ends in YYYY-MM-DD, as OpenAI's snapshots do.
func endsInDate(words []string) bool {
	if len(words) < 4 {
		return false
	}
	_, err := time.Parse(time.DateOnly, strings.Join(words[len(words)-3:], "-"))
	return err == nil
}

func parse(row string) Entry {
	var numbers [6]float64
	for i, field := range strings.Split(row, "\t")[2:] {
		numbers[i], _ = strconv.ParseFloat(field, 64)
	}
	return Entry{numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]}
}

// Words splits a model's name, without what routes add to it: both anthropic/claude-opus-4.5 and
// us.anthropic.claude-opus-4-5-20251101-v1:0 give claude, opus, 4, 5.
func Words(model string) []string {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	for {
		vendor, rest, dotted := strings.Cut(name, ".")
		if !dotted || strings.ContainsFunc(vendor, unicode.IsDigit) {
			break
		}
		name = rest
	}
	name, _, _ = strings.Cut(name, "[")
	name = strings.TrimSuffix(strings.TrimSuffix(name, ":0"), "-v1")
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if last := len(words) - 1; last > 0 && len(words[last]) == len("20060102") && strings.HasPrefix(words[last], "20") {
		return words[:last]
	}
	return words
}
