package redact

import (
	"path"
	"strings"
)

// reach is how far from a name such as "password" a word on the same line may be its value.
const reach = 120

// linesBelow is how many of the following lines may hold it.
const linesBelow = 3

// symbols are what people add to a password, and not to a name.
const symbols = "!#$%^&@"

// nearName masks what looks like a password on the line of the name text[start:end], however the line is worded.
// On the next few lines it masks those that stand alone: in quotes, in a cell or at the end.
func (s *scanner) nearName(start, end int) {
	text := s.text
	from := max(s.proseChecked, start-reach)
	if from < start {
		from += strings.LastIndexAny(text[from:start], "\r\n") + 1
	}
	lineEnd := end + until(window(text, end, reach), 0, newline)
	to := lineEnd
	for n := 0; n < linesBelow && at(text, to, newline); n++ {
		rest := window(text, to, reach)
		to += until(rest, skip(rest, 0, newline), newline)
	}
	for i := from; i < lineEnd; {
		var stop int
		if i, stop = nextWord(text, i); i >= lineEnd {
			break
		}
		candidate := candidateIn(text, i, stop)
		// The name itself may be a password, as Secret123 is.
		word := text[candidate.Start:candidate.End]
		isName := i <= start && start < stop && len(word)-len(strings.TrimRight(word, "0123456789")) < 2 && !strings.ContainsAny(word, symbols)
		isCut := i == from && at(text, i-1, letter|digit)
		s.addIf(!isName && !isCut && looksLikePassword(word), candidate)
		i, s.proseChecked = stop, stop
	}
	for i := max(lineEnd, s.belowChecked); i < to; {
		var stop int
		if i, stop = nextWord(text, i); i >= to {
			break
		}
		candidate := candidateIn(text, i, stop)
		word := text[candidate.Start:candidate.End]
		last := stop == len(text) || at(text, skip(text, stop, blank), newline) || strings.HasPrefix(text[stop:], "</")
		alone := at(text, i-1, quote) && at(text, stop, quote) && !strings.HasPrefix(text[stop+1:], ":") || last
		// Code has many names such as result2 and Block256, so less is enough here.
		s.addIf(alone && looksLikePassword(word) && (hasDigitInsideWord(word) || strings.ContainsAny(word, symbols) || last && kindsIn(word)&upper == 0 && longestRun(word, digit) > 1), candidate)
		i, s.belowChecked = stop, stop
	}
}

// nextWord returns the next run of the characters that a password in a sentence may hold.
func nextWord(text string, i int) (start, end int) {
	ends := func(i int) bool {
		return is(text[i], blank|newline|quote) || strings.IndexByte(",;:=()[]{}<>|\\\x1b", text[i]) >= 0
	}
	for limit := i + reach; i < min(limit, len(text)) && ends(i); {
		i += max(1, escapeLength(text[i:]))
	}
	end = i
	for end < len(text) && end-i < 2*reach && !ends(end) {
		end++
	}
	return i, end
}

// candidateIn returns the part of a word that may be a password: nothing of a function or a field, and "x" of "admin/x.".
func candidateIn(text string, start, end int) Span {
	if strings.HasPrefix(text[end:], "(") || strings.HasPrefix(text[end:], "=") && at(text, end+1, word|quote) {
		return Span{}
	}
	candidate := strings.TrimRight(text[start:end], ".")
	if user, password, paired := strings.Cut(candidate, "/"); paired && user != "" && kindsIn(user)&^letter == 0 && !strings.ContainsAny(password, "/.") {
		return Span{start + len(user) + 1, start + len(candidate)}
	}
	return Span{start, start + len(candidate)}
}

// endOfSentence finds the word that ends a line such as "The password for the database is swordfish", where the name ends at i.
func endOfSentence(text string, i int) Span {
	rest := window(text, i, reach)
	line, _, _ := strings.Cut(rest[:until(rest, 0, newline)], `"`)
	line = strings.TrimRight(line, ". ")
	start := strings.LastIndexByte(line, ' ') + 1
	last := line[start:]
	if !strings.HasPrefix(line, " for ") && !strings.HasPrefix(line, " of ") && !strings.HasPrefix(line, " (") && !strings.HasPrefix(line, " has been ") ||
		!follows(line, start, ": ", " is ", "-> ", "set to ", "changed to ") || isStateOfPassword(last) || strings.ContainsAny(last, "\"'`()%{}") || isPlaceholder(last) {
		return Span{}
	}
	return Span{i + start, i + len(line)}
}

// looksLikePassword recognises letters mixed with digits or symbols, unlike a name in code, a path, a version or a commit id.
func looksLikePassword(candidate string) bool {
	if len(candidate) < 7 || len(candidate) > 128 || strings.ContainsAny(candidate[:1], "-$#@%&*~!^_") {
		return false
	}
	// Paths and members are far more common than passwords with a slash or a dot.
	if strings.ContainsAny(candidate, "/.") && (len(candidate) > 24 || !at(candidate, 0, letter|digit) || kindsIn(candidate)&letter != letter ||
		!hasDigitInsideWord(candidate) || len(path.Ext(candidate)) < 6 && path.Ext(candidate) != "" && kindsIn(path.Ext(candidate))&^(lower|dot) == 0) {
		return false
	}
	plain := strings.ToLower(candidate)
	if strings.Trim(plain, "0123456789abcdef-") == "" {
		return len(plain) == 32 || len(plain) == 64
	}
	for _, term := range termsWithDigits {
		plain = strings.ReplaceAll(plain, term, "_")
	}
	if kinds := kindsIn(candidate); kinds&letter == 0 || !isASCII(candidate) || longestRun(candidate, letter) < 3 && kinds&joiner != 0 || isQuantity(plain) {
		return false
	}
	if strings.ContainsAny(strings.TrimRight(candidate, "!?*"), symbols) && kindsIn(candidate)&(digit|upper) != 0 {
		return true
	}
	// A name of several words often has a number among them, as in step_2_done.
	kinds := kindsIn(candidate)
	if kinds&(joiner|dot|base64) != 0 {
		return longestRun(plain, digit) >= 2 && kinds&letter == letter || hasDigitInsideWord(plain)
	}
	return kindsIn(plain)&digit != 0
}

var termsWithDigits = []string{
	"base64", "base32", "b64", "sha256", "sha512", "sha384", "sha1", "md5", "utf8", "utf-8", "utf16", "oauth2", "oauth1", "auth0", "x509", "aes128", "aes256", "pbkdf2", "argon2",
	"int8", "int16", "int32", "int64", "float32", "float64", "ed25519", "hs256", "rs256", "es256", "pkcs1", "pkcs8", "python3", "sqlite3", "http2", "ipv4", "ipv6", "i18n", "a11y",
	"k8s", "e2e", "2fa", "ec2", "win32", "v1", "v2", "v3", "v4",
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

// isQuantity recognises a number with a unit, such as 120000ms.
func isQuantity(text string) bool {
	unit := strings.TrimLeft(text, "0123456789_-+")
	return len(unit) <= 3 || strings.HasPrefix(text, "0x") || strings.HasPrefix(unit, "t") && kindsIn(unit[1:])&letter == 0
}

func hasDigitInsideWord(text string) bool {
	for i := 1; i < len(text); i++ {
		if end := skip(text, i, digit); end > i && at(text, i-1, letter) && at(text, end, letter) {
			return true
		}
	}
	return false
}
