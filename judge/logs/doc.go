// Package logs picks the lines of a log that matter, and tells logs from other text.
//
// A log is cut into pieces. A piece is a line, or a part of one that is very long or was redrawn.
// Each piece then goes through four steps. Take this log, with 500 passing tests at each "…":
//
//		                                               traits             noise  weight  score
//		…                                              passing test       yes            0
//		=== RUN   TestTotal                            start of a test                   0.94
//		    cart_test.go:41: total mismatch            complaint, location       0.6     0.9
//		        want 13                                complaint                 0.45    0.95
//		--- FAIL: TestTotal (0.01s)                    error                     1       1
//		…                                              passing test       yes            0
//		FAIL                                           error                     1       1
//
//	 1. Read (traits.go). One pass over a line's words gives its traits: what it says, and hashes by which lines that
//	    are alike are counted.
//	 2. Mark noise (noise.go). Passing tests, progress and exact repeats tell a reader nothing. The line that starts
//	    TestTotal would be noise too, but it says whose output follows.
//	 3. Score (errors.go, score.go). A line with words of failure gets a weight, and less for each earlier error like it.
//	    The weight spreads to its neighbours and fades with each line, at once in noise. So the whole block above
//	    scores high. Lines also score for being rare, first, last, odd in a value (values.go), or about the task.
//	 4. Choose (choose.go). If all but the noise fits the budget, as here, that is kept and the scores do not matter.
//	    Otherwise the best lines fill the budget, after those that say how the command ended (keep.go).
//
// A long log is scored one window at a time, and only its best pieces are carried on, so memory does not grow with it.
// The result depends on the bytes and the options alone, not on how the bytes arrive.
package logs
