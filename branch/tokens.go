package branch

// firstOfThreeBytes is the least byte that starts a character of three or more bytes in UTF-8.
const firstOfThreeBytes = 0xE0

// EstimateTokens guesses a text's tokens. Four ASCII characters make one, and so do two of a hash or other
// run that mixes letters and digits, two Greek or Cyrillic letters, or one Chinese, Japanese or Korean character.
func EstimateTokens(text string) int {
	quarters := len(text) + denseBytes(text)
	for _, c := range []byte(text) {
		if c >= firstOfThreeBytes {
			quarters++
		}
	}
	return (quarters + 3) / 4
}

// denseBytes adds up the long runs that mix letters and digits.
// It looks for each from where the shortest would end, and so skips most of a text of ordinary words.
func denseBytes(text string) (total int) {
	const shortest, bytesPerDigit = 16, 8
	for start := 0; start+shortest <= len(text); {
		end := start + shortest
		first := end
		for first > start && isAlphanumeric(text[first-1]) {
			first--
		}
		if first > start {
			start = first
			continue
		}
		for end < len(text) && isAlphanumeric(text[end]) {
			end++
		}
		if run := text[start:end]; countDigits(run) >= len(run)/bytesPerDigit {
			total += len(run)
		}
		start = end
	}
	return total
}

func countDigits(text string) (digits int) {
	for _, c := range []byte(text) {
		if isDigit(c) {
			digits++
		}
	}
	return digits
}

func isDigit(c byte) bool        { return c-'0' < 10 }
func isAlphanumeric(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) }
