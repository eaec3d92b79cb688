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
	// A token is a secret of one word.
	token
	// A phrase, such as a password or a header, is a secret that may hold spaces.
	phrase
)

const longestName = 80

var (
	// keyQualifiers are the words that make a secret of "key".
	keyQualifiers = []string{
		"api", "secret", "access", "private", "auth", "signing", "encryption", "license", "master", "account", "app",
		"client", "subscription", "shared", "preshared", "unseal", "recovery", "admin",
	}
	// aboutSecrets end the names of variables that only describe a secret, such as PASSWORD_FILE.
	aboutSecrets = []string{
		"FILE", "PATH", "DIR", "URL", "NAME", "TYPE", "LENGTH", "LIMIT", "SIZE", "COUNT", "TTL", "ENABLED", "SOCK",
	}
)

// Sensitive reports whether a field of this name, such as password or X-Api-Key, holds a secret.
func Sensitive(name string) bool { return sensitivityOf(name) >= token }

// sensitivityOf judges a name, mostly by its last word.
func sensitivityOf(name string) sensitivity {
	if len(name) < 2 || len(name) > longestName {
		return harmless
	}
	last, before := lastPart(strings.TrimRight(name, "0123456789_-"))
	// This runs for every word of a text, so the lower-case copy stays on the stack.
	var buffer [longestName]byte
	part := buffer[:len(last)]
	for i := range part {
		part[i] = last[i] | 0x20
	}
	switch string(part) {
	case "authorization", "cookie", "passcode", "mnemonic", "passwords", "passwort", "kennwort", "senha":
		return phrase
	case "credential", "credentials", "auth", "cvv", "cvc", "psk",
		"storepass", "keypass", "requirepass", "masterauth", "bindpw", "rootpw":
		return token
	case "pass", "pwd", "pw":
		// Test runners print PASS, and shells set PWD.
		if isOneOf(name, "PASS", "Pass", "PWD") {
			return doubtful
		}
		return token
	case "key", "keys":
		qualifier, _ := lastPart(before)
		isVariable := before != "" && string(part) == "key" && !hasAny(name, lower) // As in STRIPE_KEY.
		if isVariable || isKeyQualifier(qualifier) {
			return token
		}
		return doubtful
	case "sig", "signature", "salt", "session", "sessionid", "pat", "dsn", "bearer", "basic", "tokens", "secrets":
		return doubtful
	}
	ends := func(suffix string) bool {
		return len(part) >= len(suffix) && string(part[len(part)-len(suffix):]) == suffix
	}
	switch {
	case string(part) == "string" && strings.EqualFold(strings.TrimLeft(before, "-"), "secret"):
		return token // As in SecretString.
	case ends("password"), ends("passwd"), ends("passphrase"):
		return phrase
	case ends("secret"), ends("token"), ends("apikey"), ends("secretkey"), ends("accesskey"), ends("privatekey"):
		return token
	case before == "", before == name, sensitivityOf(before) < token:
		return harmless
	case !hasAny(name, lower) && !slices.Contains(aboutSecrets, last):
		return token // As in DB_PASSWORD_PROD.
	}
	return doubtful
}

func isKeyQualifier(word string) bool { return slices.Contains(keyQualifiers, strings.ToLower(word)) }

// lastPart splits the last word off a name in snake, kebab or camel case.
func lastPart(name string) (last, before string) {
	const separator = joiner | dot | blank
	i := len(name)
	for i > 0 && !is(name[i-1], separator) {
		i--
		startsWord := is(name[i], upper) && (at(name, i-1, lower) || at(name, i+1, lower))
		if startsWord {
			break
		}
	}
	return name[i:], name[:skipBack(name, i, separator)]
}

// sensitivityAt judges the name text[start:end] with what stands around it, as in "API key".
func sensitivityAt(text string, start, end int) sensitivity {
	const afterName = " \t\r\n:=\"'`\\]><*%\x1b,;|.)"
	if end < len(text) && !atOneOf(text, end, afterName) {
		return harmless
	}
	name := text[start:end]
	level := sensitivityOf(name)
	switch {
	case level != doubtful:
		return level
	case name == "PWD" && follows(text, start, ";"):
		return token // As in an ODBC connection string.
	case follows(text, start, "?", "&") && at(text, end, equals):
		return token // As in a signed URL.
	case strings.EqualFold(name, "key") && at(text, start-1, blank):
		if isKeyQualifier(text[skipBack(text, start-1, letter) : start-1]) {
			return token
		}
	}
	return doubtful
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
	case "key":
		return level >= token || strings.HasPrefix(text[end:], " is ")
	case "pass":
		return strings.HasPrefix(text[end:], " is ")
	}
	if strings.HasPrefix(text[end:], "(") {
		return endsWithAny(name, "onnect", "Connection")
	}
	if level < token {
		return false
	}
	last, _ := lastPart(name)
	return !isOneOf(strings.ToLower(last), "auth", "authorization", "cookie", "pass")
}
