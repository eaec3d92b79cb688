package redact

import (
	"strings"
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
	'g': {
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
		"glpat-", "glptt-", "glrt-", "gldt-", "glcbt-", "glft-", "gloas-", "glsoat-", "glagent-",
		"glsa_", "glc_", "gsk_",
	},
	'h': {"hf_", "hvs.", "hvb."},
	'k': {"key-"},
	'l': {"lin_api_", "lsv2_"},
	'n': {"npm_", "ntn_", "nfp_", "nvapi-"},
	'p': {"pypi-", "pplx-", "pul-", "pscale_", "pk_live_"},
	'o': {"ops_"},
	'r': {"rk_live_", "rk_test_", "r8_", "rubygems_"},
	's': {
		"sk-", "sk_", "shpat_", "shpss_", "shpca_", "shppa_", "sq0atp-", "sq0csp-",
		"sbp_", "sgp_", "sb_secret_", "sntrys_", "sntryu_", "secret_",
	},
	't': {"tskey-", "tvly-", "ts_"},
	'v': {"vck_"},
	'w': {"whsec_"},
	'x': {"xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "xai-"},
	'y': {"ya29."},
}

// vendorToken finds a token by its prefix.
// What follows the prefix must be long, and unlike a name such as npm_config_user_agent.
func vendorToken(text string, start int) Span {
	for _, prefix := range vendorPrefixes[text[start]] {
		if !strings.HasPrefix(text[start:], prefix) {
			continue
		}
		end := skip(text, start+len(prefix), word)
		body := text[start+len(prefix) : end]
		// A JSON web token, and a token with a dot in its prefix, has several parts.
		hasParts := prefix == "eyJ" || strings.HasSuffix(prefix, ".")
		isLong := longestRun(body, letter|digit) >= 16
		isUnlikeName := len(body) >= 12 && (hasParts || hasAny(body, digit))
		if !isLong && !isUnlikeName {
			continue
		}
		for hasParts && at(text, end, dot|base64) && at(text, end+1, word) {
			end = skip(text, end+1, word)
		}
		return Span{start, end}
	}
	return Span{}
}

// looksRandom recognises generated base64 and base62, which change between cases and digits far more often than
// names do. Hex is left alone, since it is mostly commit ids and checksums.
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
		changed := kind != previous && kind != 0 && previous != 0
		capitalised := previous == upper && kind == lower
		if changed && !capitalised {
			changes++
		}
		previous = kind
	}
	leastPercent := 27
	if len(run) >= 60 && uppers*3 >= len(run) {
		leastPercent = 15 // The lines of a key have stretches of zeros.
	}
	return min(uppers, lowers)*6 >= len(run) && changes*100 >= len(run)*leastPercent
}

// looksGenerated is a weaker test than [looksRandom], for a value whose name is suspect already.
func looksGenerated(text string) bool {
	mixed := hasAny(text, digit) && hasAny(text, letter)
	return len(text) >= 20 && mixed && longestRun(text, letter|digit) >= 12
}

// privateKey finds the body of a PEM, PGP or PuTTY private key whose first word ends at i.
// A key that was cut short is masked for as long as its lines last.
func privateKey(text string, i int) Span {
	header := upTo(window(text, i, 48), newline)
	start := i + len(header)
	if label := strings.Index(header, "PRIVATE KEY"); label >= 0 {
		start = skip(text, i+label, upper|blank)
		start = skip(text, start, joiner)
	} else if !strings.HasPrefix(header, ":") {
		return Span{}
	}
	const mostOtherLines = 5 // such as "Proc-Type: 4,ENCRYPTED"
	end := start
	for otherLines := 0; end < len(text) && otherLines < mostOtherLines; {
		lineEnd := skip(text, end, newline)
		for lineEnd < len(text) && !is(text[lineEnd], newline) {
			if strings.HasPrefix(text[lineEnd:], "---END ") {
				return Span{start, start + len(strings.TrimRight(text[start:lineEnd], "-"))}
			}
			lineEnd++
		}
		otherLines++
		if longestRun(text[end:lineEnd], word|base64) >= 40 {
			otherLines = 0
		}
		end = lineEnd
	}
	return Span{start, end}
}

// lastKeyLine finds the line before the end of a private key at i, which may be too short to look random.
func lastKeyLine(text string, i int) Span {
	from := max(0, i-100)
	before := strings.TrimRight(text[from:i], "0123456789 \t→") // a viewer's line number
	before = strings.TrimRight(before, "\r\n")
	start := skipBack(before, len(before), letter|digit|base64|equals)
	return Span{from + start, from + len(before)}
}

// passwordHash finds a crypt(3) hash, as in /etc/shadow and .htpasswd.
func passwordHash(text string, i int) Span {
	scheme, _, found := strings.Cut(window(text, i+1, 9), "$")
	if !found || !isOneOf(scheme, "1", "2a", "2b", "2y", "5", "6", "y", "apr1", "argon2i", "argon2id") {
		return Span{}
	}
	hash := upTo(window(text, i, 200), blank|newline|quote)
	if len(hash) < 30 {
		return Span{}
	}
	return Span{i, i + len(hash)}
}

const (
	shortestCard = 13
	longestCard  = 19
)

// cardNumber finds digits, whole or in groups, that begin like a card's number and pass its checksum.
func cardNumber(text string, start int) Span {
	isFraction := at(text, start-1, dot) && at(text, start-2, digit)
	if text[start] < '2' || text[start] > '6' || isFraction {
		return Span{}
	}
	var card Span
	digits := make([]byte, 0, longestCard)
	for i := start; ; {
		end := skip(text, i, digit)
		group := text[i:end]
		if len(group) < 3 || len(digits)+len(group) > longestCard {
			return card
		}
		digits = append(digits, group...)
		if !at(text, end, letter) && isCard(digits) {
			card = Span{start, end}
		}
		if len(group) < 4 || !atOneOf(text, end, " -") {
			return card
		}
		i = end + 1
	}
}

func isCard(digits []byte) bool {
	if len(digits) < shortestCard || !passesLuhn(digits) {
		return false
	}
	// Mastercard's numbers start at 22. Below that are dates.
	return digits[0] != '2' || len(digits) == 16 && digits[1] >= '2'
}

func passesLuhn(digits []byte) bool {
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
