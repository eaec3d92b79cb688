package logs

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A role is what a word can say about its line.
type role uint32

const (
	failure       role = 1 << iota // names a failure outright
	didFail                        // says that something did fail
	exceptionName                  // ends the name of an exception
	trouble                        // often part of a complaint
	caution                        // a warning
	success                        // a test that needs no attention
	underway                       // a test that has started
	counted                        // follows a number in closing totals
	negation                       // "no" and "not"
	negated                        // a complaint if it follows a negation, as in "not found"
	exiting                        // "exit"
	status                         // follows "exit"
	level                          // a logger's level
	activity                       // starts a line of progress
	keyword                        // starts a line of code that only speaks of a failure
	filler                         // says nothing about a task
)

func (r role) is(roles role) bool { return r&roles != 0 }

// vocabulary is the language of logs in general. It names no tool.
var vocabulary = [...]struct {
	role  role
	words string
}{
	{failure, `error errors err fail fails failed failure failures failing fatal panic panicked exception
		traceback segfault segmentation aborted killed crashed critical severe unhandled uncaught assertion deadlock
		sigsegv sigabrt sigkill sigbus sigill fehler erreur errore erro fehlgeschlagen`},
	{didFail, `failed fatal panicked crashed aborted killed segmentation segfault`},
	{exceptionName, `error exception failure fault sanitizer`},
	{trouble, `cannot unable denied refused missing undefined unresolved invalid unexpected unexpectedly
		mismatch mismatched timeout timed conflict conflicts conflicting expected received actual want wanted
		differs illegal unknown unsupported unrecognized problem assert abort caused broken corrupt corrupted
		forbidden unauthorized unreachable unavailable exceeded exhausted overflow rejected incompatible violation violations
		terminated dumped couldn nothing bad wrong leak race oom insufficient enoent eacces eperm econnrefused
		econnreset etimedout eaddrinuse enospc enomem enotfound eresolve epipe emfile`},
	{caution, `warning warnings warn deprecated deprecation`},
	{success, `ok pass passed skip skipped xfail ignored`},
	{underway, `run cont pause subtest`},
	{counted, `passed failed passing failing tests errors error failures failure problems warnings examples
		specs vulnerabilities pass fail`},
	{negation, `no not without`},
	{negated, `found such match matching exist find space module defined installed permitted allowed supported
		satisfied open load resolve connect equal recognized declared met ok`},
	{exiting, `exit exited exiting`},
	{status, `code status with`},
	{level, `info debug trace warn warning error notice`},
	{activity, `compiling building downloading downloaded installing installed fetching collecting checking
		running linking unpacking preparing selecting setting processing resolving extracting pulling copying
		creating generating starting finished updating uploading loading receiving verifying upgrading get cc cxx
		gcc make gmake libtool`},
	{keyword, `echo printf print raise throw trap catch except if elif`},
	{filler, `the and for that this with from what why how when where which who out find fix make run see check
		look show please can could should would does did has have are was were will all any not but you your our its
		into about then them they there now just also let use using get job test tests log logs output build command
		code file files work works need want sure try again more some only`},
}

// foreignFailures are failure words of scripts in which a word is not a run of ASCII letters.
var foreignFailures = [...]string{
	"错误", "失败", "异常", "錯誤", "失敗", "エラー", "例外", "오류", "실패", "шибка", "ОШИБКА", "chec ", "خطأ",
}

const (
	tableBits = 11
	maxTerms  = 64
)

// A meaning is what is known of a word.
type meaning struct {
	hash uint64
	role role
	// term is one more than the word's index among the task's terms, or zero.
	term uint8
}

// A lexicon finds the meaning of a word by its hash, at one probe for nearly every word.
type lexicon struct {
	table     [1 << tableBits]meaning
	termCount int
	// foreign holds the terms that are matched as substrings, and their bits.
	foreign []foreignTerm
}

type foreignTerm struct {
	text []byte
	bit  uint64
}

func newLexicon(task string) *lexicon {
	l := new(lexicon)
	for _, group := range vocabulary {
		for word := range strings.FieldsSeq(group.words) {
			hash, _ := scanWord([]byte(word), 0)
			m := l.find(hash)
			m.hash = hash
			m.role |= group.role
		}
	}
	endsWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(task, endsWord) {
		l.addTerms([]byte(word))
	}
	return l
}

// addTerms splits a word of the task as lines are split, so that "login" matches TestLoginPage.
func (l *lexicon) addTerms(word []byte) {
	for i := 0; i < len(word) && l.termCount < maxTerms; {
		if word[i] >= utf8.RuneSelf {
			i += l.addForeign(word[i:])
			continue
		}
		hash, end := scanWord(word, i)
		m := l.find(hash)
		isTelling := end-i >= 3 && !m.role.is(filler|failure|counted)
		if isTelling && m.term == 0 {
			l.termCount++
			m.hash = hash
			m.term = uint8(l.termCount)
		}
		i = end
	}
}

// addForeign adds the term that starts word and returns how far to move on.
// Scripts that put no spaces between words are matched by pairs of characters.
func (l *lexicon) addForeign(word []byte) int {
	first, step := utf8.DecodeRune(word)
	if unicode.In(first, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
		_, second := utf8.DecodeRune(word[step:])
		word = word[:step+second]
	} else {
		step = len(word)
	}
	if len(word) >= 6 {
		l.foreign = append(l.foreign, foreignTerm{word, 1 << l.termCount})
		l.termCount++
	}
	return step
}

// find returns the word's slot, which is empty if the word is unknown.
func (l *lexicon) find(hash uint64) *meaning {
	for i := hash * golden >> (64 - tableBits); ; i++ {
		if m := &l.table[i%(1<<tableBits)]; m.hash == hash || m.hash == 0 {
			return m
		}
	}
}

// golden is 2^64 over the golden ratio, which spreads hashes evenly.
const golden = 0x9e3779b97f4a7c15

func mix(hash, value uint64) uint64 { return (hash<<5 | hash>>59 ^ value) * golden }

// scanWord hashes, ignoring case, the number or the capitals and small letters that start at text[i].
func scanWord(text []byte, i int) (hash uint64, end int) {
	if isDigit(text[i]) {
		for ; i < len(text) && isDigit(text[i]); i++ {
			hash = hash*131 + uint64(text[i])
		}
		return hash, i
	}
	for ; i < len(text) && isUpper(text[i]); i++ {
		if hash != 0 && i+1 < len(text) && isLower(text[i+1]) {
			return hash, i // OSError is two words
		}
		hash = hash*131 + uint64(text[i]|0x20)
	}
	for ; i < len(text) && isLower(text[i]); i++ {
		hash = hash*131 + uint64(text[i])
	}
	return hash, i
}
