package redact

import (
	"path"
	"strings"
)

// symbols are what people add to a password, and not to a name.
const symbols = "!#$%^&@"

// termsWithDigits are technical words whose digits say nothing of a password.
var termsWithDigits = []string{
	"base64", "base32", "b64", "sha256", "sha512", "sha384", "sha1", "md5", "utf8", "utf-8", "utf16",
	"oauth2", "oauth1", "auth0", "x509", "aes128", "aes256", "pbkdf2", "argon2",
	"int8", "int16", "int32", "int64", "float32", "float64",
	"ed25519", "hs256", "rs256", "es256", "pkcs1", "pkcs8", "python3", "sqlite3", "http2", "ipv4", "ipv6",
	"i18n", "a11y", "k8s", "e2e", "2fa", "ec2", "win32", "v1", "v2", "v3", "v4",
}

// looksLikePassword recognises letters mixed with digits or symbols,
// unlike a name in code, a path, a version or a commit id.
func looksLikePassword(candidate string) bool {
	if len(candidate) < 7 || len(candidate) > 128 {
		return false
	}
	if atOneOf(candidate, 0, "-$#@%&*~!^_") || looksLikePath(candidate) {
		return false
	}
	plain := strings.ToLower(candidate)
	if isHex := strings.Trim(plain, "0123456789abcdef-") == ""; isHex {
		return len(plain) == 32 || len(plain) == 64
	}
	for _, term := range termsWithDigits {
		plain = strings.ReplaceAll(plain, term, "_")
	}
	switch {
	case !hasAny(candidate, letter), !isASCII(candidate), isQuantity(plain):
		return false
	case hasAny(candidate, joiner) && longestRun(candidate, letter) < 3:
		return false
	case hasAny(candidate, digit|upper) && strings.ContainsAny(strings.TrimRight(candidate, "!?*"), symbols):
		return true
	case hasAny(candidate, joiner|dot|base64):
		// A name of several words often has a number among them, as in step_2_done.
		return hasDigitInsideWord(plain) || longestRun(plain, digit) >= 2 && hasBothCases(candidate)
	}
	return hasAny(plain, digit)
}

// looksLikePath recognises paths and members, which are far more common than passwords with a slash or a dot.
func looksLikePath(candidate string) bool {
	if !strings.ContainsAny(candidate, "/.") {
		return false
	}
	if len(candidate) > 24 || !at(candidate, 0, letter|digit) {
		return true
	}
	extension := path.Ext(candidate)
	hasExtension := extension != "" && len(extension) < 6 && hasOnly(extension, lower|dot)
	return hasExtension || !hasBothCases(candidate) || !hasDigitInsideWord(candidate)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

// isQuantity recognises a number with a unit such as 120000ms, a hexadecimal one, and a date with its time.
func isQuantity(text string) bool {
	unit := strings.TrimLeft(text, "0123456789_-+")
	isTime := strings.HasPrefix(unit, "t") && !hasAny(unit[1:], letter)
	return len(unit) <= 3 || strings.HasPrefix(text, "0x") || isTime
}

func hasDigitInsideWord(text string) bool {
	for i := 1; i < len(text); i++ {
		if end := skip(text, i, digit); end > i && at(text, i-1, letter) && at(text, end, letter) {
			return true
		}
	}
	return false
}
