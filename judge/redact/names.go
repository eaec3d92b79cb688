package redact

import (
	"slices"
	"strings"
)

// A sensitivity says what a name reveals about its value.
type sensitivity uint8

const (
	harmless sensitivity = iota
	// A doubtful name, such as key, hides a value only if that looks generated.
	doubtful
	// A token is one word.
	token
	// A phrase, such as a password or a header, may hold spaces.
	phrase
)

// Sensitive reports whether a field of this name, such as password or X-Api-Key, holds a secret.
func Sensitive(name string) bool { return sensitivityOf(name) >= token }

func sensitivityOf(name string) sensitivity {
	if len(name) < 2 || len(name) > 80 {
		return harmless
	}
	last, before := lastPart(strings.TrimRight(name, "0123456789_-"))
	var buffer [80]byte
	part := buffer[:len(last)]
	for i := range part {
		part[i] = last[i] | 0x20
	}
	ends := func(suffix string) bool {
		return len(part) >= len(suffix) && string(part[len(part)-len(suffix):]) == suffix
	}
	switch string(part) {
	case "authorization", "cookie", "passcode", "mnemonic", "passwords", "passwort", "kennwort", "senha":
		return phrase
	case "credential", "credentials", "auth", "cvv", "cvc", "psk", "storepass", "keypass", "requirepass", "masterauth", "bindpw", "rootpw":
		return token
	case "pass", "pwd", "pw":
		// Test runners print PASS, and shells set PWD.
		if name == "PASS" || name == "Pass" || name == "PWD" {
			return doubtful
		}
		return token
	case "key", "keys":
		qualifier, _ := lastPart(before)
		if before != "" && len(part) == len("key") && kindsIn(name)&lower == 0 || slices.Contains(keyQualifiers, strings.ToLower(qualifier)) {
			return token
		}
		return doubtful
	case "sig", "signature", "salt", "session", "sessionid", "pat", "dsn", "bearer", "basic", "tokens", "secrets":
		return doubtful
	}
	switch {
	case string(part) == "string" && strings.EqualFold(strings.TrimLeft(before, "-"), "secret"):
		return token // As in SecretString.
	case ends("password"), ends("passwd"), ends("passphrase"):
		return phrase
	case ends("secret"), ends("token"), ends("apikey"), ends("secretkey"), ends("accesskey"), ends("privatekey"):
		return token
	case before == "" || before == name:
		return harmless
	case sensitivityOf(before) < token:
		return harmless
	case kindsIn(name)&lower == 0 && !slices.Contains(aboutSecrets, last):
		return token // As in DB_PASSWORD_PROD.
	}
	return doubtful
}

var (
	keyQualifiers = []string{"api", "secret", "access", "private", "auth", "signing", "encryption", "license", "master", "account", "app", "client", "subscription", "shared", "preshared", "unseal", "recovery", "admin"}
	aboutSecrets  = []string{"FILE", "PATH", "DIR", "URL", "NAME", "TYPE", "LENGTH", "LIMIT", "SIZE", "COUNT", "TTL", "ENABLED", "SOCK"}
)

// lastPart splits the last word off a name in snake, kebab or camel case.
func lastPart(name string) (last, before string) {
	i := len(name)
	for i > 0 && !is(name[i-1], joiner|dot|blank) {
		if i--; is(name[i], upper) && (at(name, i-1, lower) || at(name, i+1, lower)) {
			break
		}
	}
	before = name[:i]
	for before != "" && is(before[len(before)-1], joiner|dot|blank) {
		before = before[:len(before)-1]
	}
	return name[i:], before
}

// sensitivityAt judges the name text[start:end] with the word before it, as in "API key".
func sensitivityAt(text string, start, end int) sensitivity {
	if end < len(text) && strings.IndexByte(" \t\r\n:=\"'`\\]><*%\x1b,;|.)", text[end]) < 0 {
		return harmless
	}
	level := sensitivityOf(text[start:end])
	if text[start:end] == "PWD" && follows(text, start, ";") {
		return token // As in an ODBC connection string.
	}
	if level == doubtful && follows(text, start, "?", "&") && strings.HasPrefix(text[end:], "=") {
		return token // As in a signed URL.
	}
	if level == doubtful && strings.EqualFold(text[start:end], "key") && at(text, start-1, blank) {
		qualifier := start - 1
		for at(text, qualifier-1, letter) {
			qualifier--
		}
		if slices.Contains(keyQualifiers, strings.ToLower(text[qualifier:start-1])) {
			return token
		}
	}
	return level
}

// announcesSecret reports whether the word text[start:end] casts doubt on the words around it.
func announcesSecret(text string, start, end int, level sensitivity) bool {
	name := text[start:end]
	switch name {
	case "login", "Login":
		return !at(text, end, quote)
	case "PIN", "creds", "Creds", "secrets", "PDO", "CONNECT", "--oauth2-bearer":
		return true
	case "in":
		return follows(text, start, "Sign ", "sign ", "Log ", "log ")
	case "key", "pass":
		return level >= token && name == "key" || strings.HasPrefix(text[end:], " is ")
	}
	if strings.HasPrefix(text[end:], "(") {
		return strings.HasSuffix(name, "onnect") || strings.HasSuffix(name, "Connection")
	}
	if level < token {
		return false
	}
	last, _ := lastPart(name)
	return !slices.Contains([]string{"auth", "authorization", "cookie", "pass"}, strings.ToLower(last))
}

// namedValue finds the value given to the name text[start:end].
func namedValue(text string, start, end int, level sensitivity) Span {
	if end == len(text) || strings.IndexByte(",;|.)", text[end]) >= 0 {
		return Span{}
	}
	name := text[start:end]
	if from, found := valueElsewhere(text, start, end); found {
		return value(text, from, level, false)
	}
	from, assigned := afterSeparator(text, end, follows(text, start, `("`, "('") || follows(text, start, `["`, "['") && strings.HasPrefix(text[end+1:], ","))
	switch {
	case assigned && text[from-1] == '>' && text[from-2] != '=':
		if !follows(text, start, "<", "<key>") {
			return Span{}
		}
		content := window(text, from, 512)
		content, _, closed := strings.Cut(content, "</")
		if !closed || strings.Contains(content, "<") || level == doubtful && !looksGenerated(content) {
			return Span{}
		}
		return Span{from, from + len(content)}
	case assigned:
		// Spaces end an unquoted value in a shell assignment and in a URL.
		return value(text, from, level, level == phrase && text[from-1] != '=')
	case !at(text, end, blank):
		return Span{}
	}
	from = skip(text, end, blank)
	variable := kindsIn(name)&lower == 0 && strings.Contains(name, "_") && follows(text, start, "ENV ", "ARG ", "setenv ", "setx ", "define ", "set ", "set -x ", "set -gx ")
	setting := slices.Contains([]string{"requirepass", "masterauth", "bindpw", "rootpw"}, name) || follows(text, start, "config set ", "configure set ")
	if name[0] == '-' || level >= token && (variable || setting) {
		if strings.HasPrefix(text[from:], "-") {
			return Span{}
		}
		return value(text, from, level, false)
	}
	return mentioned(text, from, name, level)
}

func follows(text string, i int, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(text[:i], word) })
}

// mentioned finds a secret that follows its name in prose, in a .netrc or in an authorization scheme.
func mentioned(text string, from int, name string, level sensitivity) Span {
	stated := false
	for _, verb := range []string{"is now ", "is ", "is: ", "was ", "to "} {
		if strings.HasPrefix(text[from:], verb) {
			from, stated = from+len(verb), verb != "to "
			break
		}
	}
	before, rest := text[max(0, from-160):from], window(text, from, 256)
	candidate := strings.TrimRight(rest[:until(rest, 0, blank|newline)], ".,;:)")
	kinds := kindsIn(candidate)
	unlikeProse := len(candidate) >= 6 && kinds&digit != 0 && (level == phrase || kinds&letter != 0 && len(candidate) >= 12)
	switch {
	case (level == phrase || level == token && stated) && at(rest, 0, quote) && !at(rest, 1, blank),
		stated && level == phrase && follows(before, max(0, strings.LastIndex(before, name)), "my ", "My ", "our ", "admin ", "root ", "wifi ", "new ", "default ") && !isStateOfPassword(candidate),
		level == phrase && !stated && follows(before, max(0, strings.LastIndex(before, name)), "with ") && candidate == strings.TrimRight(rest[:until(rest, 0, newline)], ". ") &&
			!isStateOfPassword(candidate) && !slices.Contains([]string{"authentication", "login", "protection"}, candidate),
		name == "password" && strings.Contains(before, "machine ") && strings.Contains(before, "login "),
		strings.EqualFold(name, "bearer") && (unlikeProse || len(candidate) >= 16 || kinds&joiner != 0),
		name == "Basic" && len(candidate) >= 12 && kinds&(digit|padding) != 0,
		level >= token && unlikeProse:
		return value(text, from, token, false)
	}
	return value(text, from, doubtful, false)
}

// isStateOfPassword recognises the words with which a sentence such as "my password is wrong" goes on.
func isStateOfPassword(word string) bool {
	return len(word) < 5 || strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing") || strings.HasSuffix(word, "ly") ||
		slices.Contains([]string{"wrong", "empty", "blank", "invalid", "valid", "correct", "incorrect", "still", "never", "always", "shown", "different", "reset"}, word)
}
