package modeltest

import (
	"encoding/base64"
	"fmt"
	"hash"
	"strings"
)

// tokensPerSignatureByte is how a real signature's length follows the thinking that it stands for.
const tokensPerSignatureByte = 0.28

// A signature binds a block of thinking to what came before it.
type signature struct {
	prefix string
	// serial numbers the block's reply, and previous that of the thinking before it.
	serial, previous int
}

func sumOf(prefix hash.Hash) string { return fmt.Sprintf("%x", prefix.Sum(nil)[:12]) }

// encode pads the signature to stand for about that many tokens. The padding comes first, as plugins go by the ending.
func (s signature) encode(tokens int) string {
	text := fmt.Sprintf(" %s %d %d", s.prefix, s.serial, s.previous)
	padding := base64.StdEncoding.DecodedLen(int(float64(tokens)/tokensPerSignatureByte)) - len(text)
	return base64.StdEncoding.EncodeToString([]byte(strings.Repeat("~", max(1, padding)) + text))
}

// decodeSignature returns one that matches no prefix if the text is not the model's own.
func decodeSignature(text string) (s signature) {
	decoded, _ := base64.StdEncoding.DecodeString(text)
	if _, err := fmt.Sscan(string(decoded), new(string), &s.prefix, &s.serial, &s.previous); err != nil {
		return signature{}
	}
	return s
}

func thinkingTokens(signature string) int {
	return int(tokensPerSignatureByte * float64(len(signature)))
}
