package transcripttest

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
)

var (
	files = []string{"cart/cart.go", "cart/discount.go", "tax/rates.go", "store/orders.go", "api/checkout.go", "i18n/messages.go"}
	words = strings.Fields("total price order rounding cart discount currency invoice refund coupon rate retry queue stock basket ledger")
	// foreign holds other scripts, and the characters that JSON escapes.
	foreign = []string{
		"合計金額が一致しません", "Сумма не совпадает", "المجموع غير صحيح", "कुल राशि गलत है", "größer als 0 €", "done ✅ 👩‍💻",
		`path "C:\shop\tmp"`, "a\ttab & <tag>", "line\u2028separator",
	}
)

func (s *Session) pick(choices ...string) string { return choices[s.rand.IntN(len(choices))] }

func (s *Session) sentence() string {
	return fmt.Sprintf("The %s of the %s looks wrong: %s.", s.pick(words...), s.pick(words...), s.pick(foreign...))
}

func (s *Session) randomCalls() []Call {
	calls := make([]Call, []int{1, 1, 1, 2, 3}[s.rand.IntN(5)])
	for i := range calls {
		switch file, word := s.pick(files...), s.pick(words...); s.rand.IntN(7) {
		case 0, 1, 2:
			calls[i] = Call{Tool: "read", Arguments: object{"path": file}, Result: s.source(file)}
		case 3:
			s.versions[file]++
			calls[i] = Call{Tool: "edit", Arguments: object{"path": file, "old": word, "new": word + "Cents"}, Result: "Edited " + file}
		case 4:
			calls[i] = Call{Tool: "grep", Arguments: object{"pattern": word}, Result: s.matches(word)}
		default:
			failed := s.rand.IntN(2) == 0
			calls[i] = Call{Tool: "bash", Arguments: object{"command": "go test -v ./..."}, Result: s.testLog(failed), Failed: failed}
		}
	}
	return calls
}

// source returns a file's text, which stays the same until the file is edited.
func (s *Session) source(file string) string {
	hash := fnv.New64()
	hash.Write([]byte(file))
	r := rand.New(rand.NewPCG(s.Seed, hash.Sum64()))
	var out strings.Builder
	fmt.Fprintf(&out, "// %s, revision %d\npackage shop\n", file, s.versions[file])
	for i := range 1 + (s.ResultLines/2+r.IntN(s.ResultLines/2+1))/5 {
		a, b := words[r.IntN(len(words))], words[r.IntN(len(words))]
		fmt.Fprintf(&out, "\n// %s\nfunc %s%d(%s int64) int64 {\n\treturn %s*%d + %d\n}\n", foreign[r.IntN(len(foreign))], a, i, b, b, r.IntN(100), r.IntN(1000))
	}
	return out.String()
}

func (s *Session) matches(word string) string {
	var out strings.Builder
	for range 1 + s.rand.IntN(s.ResultLines/8+1) {
		fmt.Fprintf(&out, "%s:%d:\treturn %s * %d\n", s.pick(files...), 1+s.rand.IntN(200), word, s.rand.IntN(100))
	}
	return out.String()
}

func (s *Session) testLog(failed bool) string {
	var out strings.Builder
	tests := 1 + s.ResultLines/2
	failing := s.rand.IntN(tests)
	for i := range tests {
		name := fmt.Sprintf("TestCheckout/%s_%d", words[i%len(words)], i)
		fmt.Fprintf(&out, "=== RUN   %s\n", name)
		if failed && i == failing {
			fmt.Fprintf(&out, "    cart_test.go:%d: got %d, want %d\n--- \x1b[31mFAIL\x1b[0m: %s (0.01s)\n", 10+i, s.rand.IntN(9000), s.rand.IntN(9000), name)
		} else {
			fmt.Fprintf(&out, "--- PASS: %s (0.0%ds)\n", name, s.rand.IntN(10))
		}
	}
	if failed {
		return out.String() + "FAIL\nFAIL\tshop/cart\t0.412s\n"
	}
	return out.String() + "PASS\nok  \tshop/cart\t0.398s\n"
}
