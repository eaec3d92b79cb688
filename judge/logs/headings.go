package logs

// scoreHeadings makes a line worth nearly as much as the best of the indented lines under it,
// because it says whose they are.
func scoreHeadings(window []piece) {
	for top := 0; top < len(window); {
		end := top + 1
		for end < len(window) && window[end].has(indented|overflow) {
			end++
		}
		heading := &window[top]
		for i := top + 1; i < end && !heading.has(blank|redrawn); i++ {
			if !window[i].has(overflow | looksPassed) {
				heading.raise(0.99 * window[i].score)
			}
		}
		top = end
	}
}
