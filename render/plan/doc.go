// Package plan decides what to hide from a model, and when.
//
// [Make] is a pure function of a session, a judge, the settings and the time. It changes nothing, so a plan that is
// turned down leaves no trace. A plan has two parts. Admission (admit.go) shortens results that the model has yet to
// see, which costs nothing. A sweep (sweep.go) shortens old ones, and so makes the provider write the history to its
// cache again. Most of the planner decides whether that is worth it (timing.go, warm.go).
//
// # An example
//
// A read of the cache costs 0.1 of the input price and a write 1.25, so each token that is written again costs 1.15
// more. A session has made 40 requests, and its context holds 100k tokens. The guards (guards.go) set aside the newest
// results, the instructions and all that the user wrote. That leaves old results of which 60k tokens should go.
//
// If the cache has expired, the history is written anyway, and the planner sweeps at once. If it is warm, the other 40k
// tokens would be written again for 46k, and each later request would save 6k. The planner asks:
//
//  1. Will it pay? That takes 8 requests, and a session of this length is expected to make 12 more. Yes.
//  2. Is it time? The stale tokens have been read 10 times on average, which has cost 60k. That is more than the
//     rewrite, so waiting for a larger sweep would lose more than it gains. Yes.
//
// Only now does the planner read any text. The judge chooses the lines that stay, and both questions are put again
// with the real sizes. A third follows: is it safe? The bill so far is 500k, so if the next request is the last, the
// sweep adds 8% to it. That is within the limit, and the sweep is made.
//
// Each result then gets a decision that holds the text to show, so later requests need no judge.
package plan
