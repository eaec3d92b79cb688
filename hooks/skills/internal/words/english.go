package words

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

//go:embed related.txt
var relatedGroups string

func set(list string) map[string]bool {
	members := make(map[string]bool, strings.Count(list, " ")+1)
	for member := range strings.FieldsSeq(list) {
		members[member] = true
	}
	return members
}

var stopWords = sync.OnceValue(func() map[string]bool {
	return set(`a about above after again all also am an and any are as at be because been before being below
		between both but by can could d did do does doesn doing don done down during e each either else etc for from
		further g had has have having he her here him his how i if in into is isn it its just let like ll m may me
		might more most must my need needs no nor not now of off on once one only or other our out over own please
		re s same shall she should so some such t than that the their them then there these they this those through
		to too under until up us use used uses using ve very via want wants was we were what when where whether
		which while who whom why will with within without would you your`)
})

var acknowledgements = sync.OnceValue(func() map[string]bool {
	return set(`ok okay k kk y n yes yep yeah yup nope sure right correct agreed alright fine good great nice
		cool perfect awesome excellent thanks thank thx ty lot much many cheers lgtm looks sounds seems works worked
		makes sense got go going ahead continue proceed carry keep next retry try stop wait hi hello hey well
		gracias merci danke ja oui sí si vale 好的 谢谢 继续 はい`)
})

// IsAcknowledgement reports whether a word is one with which people only agree, thank or greet.
func IsAcknowledgement(word string) bool { return acknowledgements()[strings.ToLower(word)] }

// Term returns the form under which a word is matched, or "" for a word with no meaning of its own.
// A term of more than three letters begins with the same three as its word.
func Term(word string) string {
	if IsStop(word) {
		return ""
	}
	return stem(strings.ToLower(word))
}

// IsStop reports whether a word has no meaning of its own. It costs far less than [Term].
func IsStop(word string) bool { return stopWords()[strings.ToLower(word)] }

// stem is Snowball's English stemmer. Two forms that it leaves apart are respelled first: "optimise" as "optimize",
// and "debugger" as "debugging", since tools are named after what they do.
func stem(word string) string {
	// Snowball leaves alone a word that has none of its endings, but is slow to find that out.
	if len(word) < 3 || strings.IndexByte("cdegilmnrsty", word[len(word)-1]) < 0 {
		return word
	}
	endings := []string{"e", "es", "ed", "er", "ers", "ing", "ation", "ations"}
	if i := strings.LastIndex(word, "is"); i > 4 && slices.Contains(endings, word[i+2:]) {
		word = word[:i+1] + "z" + word[i+2:]
	}
	if verb, ok := strings.CutSuffix(strings.TrimSuffix(word, "s"), "er"); ok && len(verb) > 3 {
		word = verb + "ing"
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

var related = sync.OnceValue(func() map[string][]string {
	related := make(map[string][]string, len(relatedGroups)/10)
	for line := range strings.Lines(relatedGroups) {
		if line[0] == '#' {
			continue
		}
		from, to, oneWay := strings.Cut(line, ">")
		if !oneWay {
			to = from
		}
		terms := strings.Fields(to)
		for i, word := range terms {
			terms[i] = stem(word)
		}
		for word := range strings.FieldsSeq(from) {
			term := stem(word)
			related[term] = append(related[term], terms...)
		}
	}
	return related
})

// Related returns the terms that a description may use for what a task calls term.
func Related(term string) []string { return related()[term] }
