package branch

// firstOfThreeBytes is the least byte that starts a character of three or more bytes in UTF-8.
const firstOfThreeBytes = 0xE0

// EstimateTokens guesses a text's tokens. Four ASCII characters make one, and so do two of a hash or other
// run that mixes letters and digits, two Greek or Cyrillic letters, or one Chinese, Japanese or Korean character.
func EstimateTokens(text string) int {
	const leastDense = 16
	// quarters counts quarter tokens. run and digits describe the letters and digits just passed.
	quarters := len(text)
	var run, digits int
	endRun := func() {
		if run >= leastDense && digits >= run/8 {
			quarters += run
		}
		run = 0
		digits = 0
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c|0x20-'a' < 26:
			run++
		case c-'0' < 10:
			run++
			digits++
		default:
			endRun()
			if c >= firstOfThreeBytes {
				quarters++
			}
		}
	}
	endRun()
	return (quarters + 3) / 4
}
