package redact

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// email finds the address around the @ at i, which starts no earlier than floor.
func email(text string, floor, i int) Span {
	before, after := text[floor:i], text[i+1:]
	local := before[len(strings.TrimRightFunc(before, inAddress)):]
	domain := after[:len(after)-len(strings.TrimLeftFunc(after, inAddress))]
	// Versions such as react@18.2.0 and images such as logo@2x.png are not addresses.
	isVersion := at(domain, 0, digit) && (at(domain, 1, dot) || at(domain, 2, dot))
	if local == "" || isVersion {
		return Span{}
	}
	// The domain ends with the last of its parts that starts with two letters.
	for {
		lastDot := strings.LastIndexByte(domain, '.')
		if lastDot <= 0 {
			return Span{}
		}
		if part := domain[lastDot+1:]; len(part) >= 2 && hasOnly(part[:2], letter) {
			return Span{i - len(local), i + 1 + len(domain)}
		}
		domain = domain[:lastDot]
	}
}

// inAddress leaves out the scripts that are written without spaces, where an address would swallow its sentence.
func inAddress(r rune) bool {
	if r < utf8.RuneSelf {
		return is(byte(r), word|dot) || r == '+'
	}
	return unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic)
}

// urlPassword finds the user and password, or the lone token, of the URL whose scheme ends at i.
func urlPassword(text string, i int) Span {
	if !strings.HasPrefix(text[i:], "://") {
		return Span{}
	}
	start := i + len("://")
	rest := upTo(window(text, start, 512), blank|newline|quote)
	if startsWithAny(rest, "hooks.slack.com/", "discord.com/api/webhooks/") {
		return Span{start + strings.IndexByte(rest, '/') + 1, start + len(rest)}
	}
	end := strings.IndexByte(rest, '@')
	if end < 0 {
		return Span{}
	}
	user, password, hasPassword := strings.Cut(rest[:end], ":")
	if strings.Contains(user, "/") {
		return Span{} // The @ is in the path.
	}
	if !hasPassword {
		if len(user) < 16 && !looksLikePassword(user) {
			return Span{}
		}
		return Span{start, start + end}
	}
	port := skip(password, 0, digit)
	if port > 0 && atOneOf(password, port, "/") && follows(text, i, "http", "https", "ws", "wss") {
		return Span{} // As in http://localhost:8080/@me.
	}
	// A password may hold any character, so it ends at the last @ that does not start a part of the path.
	for j := end + 1; j < len(rest) && !strings.HasPrefix(rest[j:], "://"); j++ {
		if rest[j] == '@' && rest[j-1] != '/' {
			end = j
		}
	}
	return Span{start, start + end}
}

// dsnPassword finds the password of a connection string with no scheme, such as "app:x@tcp(db)/shop" or Oracle's
// "scott/x@db:1521". The @ is at i, and the string starts no earlier than floor.
func dsnPassword(text string, floor, i int) Span {
	start := i
	for start > max(floor, i-reach) && !is(text[start-1], blank|newline|quote) {
		start--
	}
	login := text[start:i]
	address := upTo(window(text, i+1, reach), blank|newline|quote)
	host := address[:skip(address, 0, word|dot)]
	isDatabase := isDatabaseAddress(host, address[len(host):])

	_, oracleLogin, isOracle := strings.Cut(login, "jdbc:oracle:")
	if isOracle || isDatabase && !strings.Contains(login, ":") {
		if _, password, found := strings.Cut(cmp.Or(oracleLogin, login), "/"); found {
			return Span{i - len(password), i}
		}
	}
	if variable, rest, assigned := strings.Cut(login, "="); assigned && !strings.Contains(variable, ":") {
		login = rest
	}
	user, password, found := strings.Cut(login, ":")
	if !found || user == "" || user == "mailto" {
		return Span{}
	}
	if startsWithAny(password, "//", "-", "_") || isPlaceholder(password) {
		return Span{}
	}
	isHostName := at(host, 0, letter) && host != "sha256"
	if isDatabase || isHostName && looksLikePassword(password) {
		return Span{i - len(password), i}
	}
	return Span{}
}

// isDatabaseAddress recognises "/shop", "tcp(db)" and "db:5432", given their first word and the rest.
func isDatabaseAddress(first, rest string) bool {
	switch {
	case strings.HasPrefix(rest, "/"):
		return first == "" && len(rest) > 1
	case strings.HasPrefix(rest, "("):
		return isOneOf(first, "tcp", "unix", "cloudsql", "")
	}
	return strings.HasPrefix(rest, ":") && at(rest, 1, digit) && first != "sha256"
}

// postgresPassword finds the last field of a line of .pgpass, where the usual port follows the colon at i.
func postgresPassword(text string, i int) Span {
	if !strings.HasPrefix(text[i:], ":5432:") {
		return Span{}
	}
	rest := upTo(window(text, i, 200), blank|newline|quote)
	const fields = 5 // the host, port, database, user and password
	parts := strings.SplitN(rest, ":", fields)
	if len(parts) < fields {
		return Span{}
	}
	end := i + len(rest)
	return Span{end - len(parts[fields-1]), end}
}
