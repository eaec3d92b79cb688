package redact

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// vendorPrefixes lists how tokens begin, by their first byte.
var vendorPrefixes = [256][]string{
	'A': {"AKIA", "ASIA", "ABIA", "ABSK", "ACCA", "AIza", "AGE-SECRET-KEY-", "ATATT", "AKCp"},
	'E': {"EAAA"},
	'G': {"GOCSPX-", "GR1348941"},
	'N': {"NRAK-"},
	'P': {"PMAK-"},
	'S': {"SG."},
	'a': {"apikey_"},
	'd': {"dop_v1_", "doo_v1_", "dor_v1_", "dapi", "dckr_pat_", "dp.pt.", "dp.st."},
	'e': {"eyJ"},
	'f': {"figd_", "fo1_", "fm2_"},
	'g': {"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glptt-", "glrt-", "gldt-", "glcbt-", "glft-", "gloas-", "glsoat-", "glagent-", "glsa_", "glc_", "gsk_"},
	'h': {"hf_", "hvs.", "hvb."},
	'k': {"key-"},
	'l': {"lin_api_", "lsv2_"},
	'n': {"npm_", "ntn_", "nfp_", "nvapi-"},
	'p': {"pypi-", "pplx-", "pul-", "pscale_", "pk_live_"},
	'o': {"ops_"},
	'r': {"rk_live_", "rk_test_", "r8_", "rubygems_"},
	's': {"sk-", "sk_", "shpat_", "shpss_", "shpca_", "shppa_", "sq0atp-", "sq0csp-", "sbp_", "sgp_", "sb_secret_", "sntrys_", "sntryu_", "secret_"},
	't': {"tskey-", "tvly-", "ts_"},
	'v': {"vck_"},
	'w': {"whsec_"},
	'x': {"xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "xai-"},
	'y': {"ya29."},
}

// vendorToken finds a token by its prefix. What follows must be long and unlike a name such as npm_config_user_agent.
func vendorToken(text string, start int) Span {
	for _, prefix := range vendorPrefixes[text[start]] {
		if !strings.HasPrefix(text[start:], prefix) {
			continue
		}
		from := start + len(prefix)
		body := text[from:skip(text, from, word)]
		longest := 0
		for i := 0; i < len(body); i++ {
			end := until(body, i, joiner)
			longest, i = max(longest, end-i), end
		}
		dotted := prefix == "eyJ" || strings.HasSuffix(prefix, ".")
		if longest < 16 && (len(body) < 12 || kindsIn(body)&digit == 0 && !dotted) {
			continue
		}
		end := from + len(body)
		for dotted && at(text, end, dot|base64) && at(text, end+1, word) {
			end = skip(text, end+1, word)
		}
		return Span{start, end}
	}
	return Span{}
}

// looksRandom recognises generated base64 and base62, which change between cases and digits far more often than names do.
// Hex is left alone, since it is mostly commit ids and checksums.
func looksRandom(run string) bool {
	if len(run) < 32 {
		return false
	}
	var uppers, lowers, changes int
	var previous class
	for i := range len(run) {
		kind := classes[run[i]] & (letter | digit)
		switch kind {
		case upper:
			uppers++
		case lower:
			lowers++
		}
		if kind != previous && kind != 0 && previous != 0 && (previous != upper || kind != lower) {
			changes++
		}
		previous = kind
	}
	percent := 27
	if len(run) >= 60 && uppers*3 >= len(run) {
		percent = 15 // The lines of a key have stretches of zeros.
	}
	return min(uppers, lowers)*6 >= len(run) && changes*100 >= len(run)*percent
}

// privateKey finds the body of a PEM, PGP or PuTTY private key whose first word ends at i.
// A key that was cut short is masked for as long as its lines last.
func privateKey(text string, i int) Span {
	header := window(text, i, 48)
	header = header[:until(header, 0, newline)]
	start := i + len(header)
	if label := strings.Index(header, "PRIVATE KEY"); label >= 0 {
		start = skip(text, i+label, upper|blank)
		start = skip(text, start, joiner)
	} else if !strings.HasPrefix(header, ":") {
		return Span{}
	}
	end := start
	for short := 0; end < len(text) && short < 5; {
		lineEnd := skip(text, end, newline)
		for lineEnd < len(text) && !is(text[lineEnd], newline) {
			if strings.HasPrefix(text[lineEnd:], "---END ") {
				return Span{start, start + len(strings.TrimRight(text[start:lineEnd], "-"))}
			}
			lineEnd++
		}
		if short++; longestRun(text[end:lineEnd], word|base64) >= 40 {
			short = 0
		}
		end = lineEnd
	}
	return Span{start, end}
}

// lastKeyLine finds the line before the end of a private key at i, which may be too short to look random.
func lastKeyLine(text string, i int) Span {
	from := max(0, i-100)
	before := strings.TrimRight(strings.TrimRight(text[from:i], "0123456789 \t→"), "\r\n")
	start := len(before)
	for at(before, start-1, letter|digit|base64|padding) {
		start--
	}
	return Span{from + start, from + len(before)}
}

func longestRun(text string, kinds class) (longest int) {
	for i := 0; i < len(text); i++ {
		end := skip(text, i, kinds)
		longest, i = max(longest, end-i), end
	}
	return longest
}

// passwordHash finds a crypt(3) hash, as in /etc/shadow and .htpasswd.
func passwordHash(text string, i int) Span {
	scheme, _, found := strings.Cut(window(text, i+1, 9), "$")
	switch scheme {
	case "1", "2a", "2b", "2y", "5", "6", "y", "apr1", "argon2i", "argon2id":
		rest := window(text, i, 200)
		if end := until(rest, 0, blank|newline|quote); found && end >= 30 {
			return Span{i, i + end}
		}
	}
	return Span{}
}

// email finds the address around the @ at i, which starts no earlier than floor.
func email(text string, floor, i int) Span {
	local := text[floor:i]
	local = local[len(strings.TrimRightFunc(local, inAddress)):]
	domain := text[i+1:]
	domain = domain[:len(domain)-len(strings.TrimLeftFunc(domain, inAddress))]
	// Versions such as react@18.2.0 and images such as logo@2x.png are not addresses.
	if local == "" || at(domain, 0, digit) && (at(domain, 1, dot) || at(domain, 2, dot)) {
		return Span{}
	}
	for last := strings.LastIndexByte(domain, '.'); last > 0; last = strings.LastIndexByte(domain, '.') {
		if suffix := domain[last+1:]; len(suffix) >= 2 && kindsIn(suffix[:2])&^letter == 0 {
			return Span{i - len(local), i + 1 + len(domain)}
		}
		domain = domain[:last]
	}
	return Span{}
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
	rest := window(text, start, 512)
	rest = rest[:until(rest, 0, blank|newline|quote)]
	if strings.HasPrefix(rest, "hooks.slack.com/") || strings.HasPrefix(rest, "discord.com/api/webhooks/") {
		return Span{start + strings.IndexByte(rest, '/') + 1, start + len(rest)}
	}
	first := strings.IndexByte(rest, '@')
	if first < 0 {
		return Span{}
	}
	user, password, hasPassword := strings.Cut(rest[:first], ":")
	port := skip(password, 0, digit)
	if strings.Contains(user, "/") || !hasPassword && len(user) < 16 && !looksLikePassword(user) || port > 0 && strings.HasPrefix(password[port:], "/") && follows(text, i, "http", "https", "ws", "wss") {
		return Span{}
	}
	// A password may hold any character, so it ends at the last @ that does not start a part of the path.
	last := first
	for j := first + 1; j < len(rest) && !strings.HasPrefix(rest[j:], "://"); j++ {
		if rest[j] == '@' && rest[j-1] != '/' && hasPassword {
			last = j
		}
	}
	return Span{start, start + last}
}

// dsnPassword finds the password of a connection string with no scheme, such as "app:x@tcp(db)/shop" or Oracle's "scott/x@db:1521".
// The @ is at i, and the string starts no earlier than floor.
func dsnPassword(text string, floor, i int) Span {
	from := max(floor, i-reach)
	start := i
	for start > from && !is(text[start-1], blank|newline|quote) {
		start--
	}
	login, host := text[start:i], window(text, i+1, reach)
	host = host[:until(host, 0, blank|newline|quote)]
	name := host[:skip(host, 0, word|dot)]
	address := strings.HasPrefix(host, "/") && len(host) > 1 || slices.Contains([]string{"tcp(", "unix(", "cloudsql(", "("}, window(host, 0, len(name)+1)) ||
		strings.HasPrefix(host[len(name):], ":") && name != "sha256" && at(host, len(name)+1, digit)
	if _, oracle, found := strings.Cut(login, "jdbc:oracle:"); found || !strings.Contains(login, ":") && address {
		if _, password, paired := strings.Cut(cmp.Or(oracle, login), "/"); paired {
			return Span{i - len(password), i}
		}
	}
	if name, rest, assigned := strings.Cut(login, "="); assigned && !strings.Contains(name, ":") {
		login = rest
	}
	user, password, paired := strings.Cut(login, ":")
	if !paired || user == "" || user == "mailto" || strings.HasPrefix(password, "//") || isPlaceholder(password) || at(password, 0, joiner) ||
		!address && (!looksLikePassword(password) || !at(name, 0, letter) || name == "sha256") {
		return Span{}
	}
	return Span{i - len(password), i}
}

// postgresPassword finds the last field of a line of .pgpass, where the usual port follows the colon at i.
func postgresPassword(text string, i int) Span {
	if !strings.HasPrefix(text[i:], ":5432:") {
		return Span{}
	}
	rest := window(text, i, 200)
	rest = rest[:until(rest, 0, blank|newline|quote)]
	const fields = 5 // the host, port, database, user and password
	if parts := strings.SplitN(rest, ":", fields); len(parts) == fields {
		return Span{i + len(rest) - len(parts[fields-1]), i + len(rest)}
	}
	return Span{}
}

// cardNumber finds 13 to 19 digits, whole or in groups, that begin like a card and pass its checksum.
func cardNumber(text string, start int) (card Span) {
	if text[start] < '2' || text[start] > '6' || at(text, start-1, dot) && at(text, start-2, digit) {
		return Span{}
	}
	digits := make([]byte, 0, 19)
	for i := start; ; i++ {
		end := skip(text, i, digit)
		if end-i < 3 || len(digits)+end-i > 19 {
			return card
		}
		digits = append(digits, text[i:end]...)
		if len(digits) >= 13 && !at(text, end, letter) && luhn(digits) && (digits[0] != '2' || len(digits) == 16 && digits[1] >= '2') {
			card = Span{start, end}
		}
		if end == len(text) || text[end] != ' ' && text[end] != '-' || end-i < 4 {
			return card
		}
		i = end
	}
}

func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		value := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			value = value*2%10 + value/5
		}
		sum += value
	}
	return sum%10 == 0
}
