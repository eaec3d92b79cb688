package words

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed common.txt
var commonTiers string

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
	return set(`a about above after again all also am an and any are as at be because been before being below between
		both but by can could d did do does doesn doing don done down during e each either else etc for from further g had has
		have having he her here him his how i if in into is isn it its just let like ll m may me might more most must my need
		needs no nor not now of off on once one only or other our out over own please re s same shall she should so some such t
		than that the their them then there these they this those through to too under until up us use used uses using ve very
		via want wants was we were what when where whether which while who whom why will with within without would you your`)
})

var orders = sync.OnceValue(func() map[string]bool {
	return set(`add analyze analyse audit benchmark build calculate check clean compare compute configure convert create debug
		deploy design diagnose document draft explain extract find fix generate give help identify implement improve investigate
		make migrate optimize plan prepare profile refactor remove review rewrite run set show simplify summarize test translate
		update upgrade validate verify write`)
})

// Prepare builds the tables that the other functions would on first use, for a caller that has an idle core.
func Prepare() {
	stopWords()
	everyday()
	related()
}

// Asks reports whether a sentence asks for something, as opposed to giving background.
func Asks(sentence string) bool {
	if strings.HasSuffix(strings.TrimSpace(sentence), "?") {
		return true
	}
	const opening = 4
	seen := 0
	for word := range In(sentence) {
		switch text := strings.ToLower(word.Text); {
		case seen == 0 && orders()[text], text == "please", text == "want", text == "need", text == "help":
			return true
		case seen == opening-1:
			return false
		}
		seen++
	}
	return false
}

var everyday = sync.OnceValue(func() map[string]float64 {
	// Each tier counts as this much less common than the one before.
	const step = 0.25
	_, tiers, _ := strings.Cut(commonTiers, "\n")
	everyday, commonness := make(map[string]float64, len(tiers)/6), 1.0
	for line := range strings.Lines(tiers) {
		if strings.TrimSpace(line) == "" {
			commonness -= step
		}
		for word := range strings.FieldsSeq(line) {
			term := stem(word)
			everyday[term] = max(everyday[term], commonness)
		}
	}
	return everyday
})

// Everyday returns how common a term is in everyday speech, from 0 to 1.
// A catalog cannot tell: "minute" is as rare in it as "kubernetes".
func Everyday(term string) float64 { return everyday()[term] }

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
