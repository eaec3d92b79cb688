package transcripttest

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Bindings plays a provider that binds each signed thinking block to all that preceded it.
// Requests are renders in the anthropic format. The zero value is ready for use.
type Bindings struct{ made map[string]prefix }

// A prefix is the content before a thinking block: a hash of all but thinking, and the signatures of that.
type prefix struct {
	content  [sha256.Size]byte
	thinking []string
}

// Bind records that the reply to a request opens with thinking that has these signatures.
func (b *Bindings) Bind(request []byte, signatures ...string) error {
	end, err := walkThinking(request, func(string, prefix) error { return nil })
	for _, signature := range signatures {
		b.record(signature, end)
		end.thinking = append(end.thinking, signature)
	}
	return err
}

// BindAll records that each block in a request, if not yet bound, was made over what precedes it there.
// Give it the raw render of a session that ran without pruning.
func (b *Bindings) BindAll(request []byte) error {
	_, err := walkThinking(request, func(signature string, before prefix) error {
		b.record(signature, before)
		return nil
	})
	return err
}

func (b *Bindings) record(signature string, before prefix) {
	if b.made == nil {
		b.made = map[string]prefix{}
	}
	if _, bound := b.made[signature]; !bound {
		b.made[signature] = before
	}
}

// Check returns why the provider would refuse a request's thinking: content before a block has changed,
// or the thinking before it is not an unbroken end of the thinking that it was made over.
func (b *Bindings) Check(request []byte) error {
	_, err := walkThinking(request, func(signature string, now prefix) error {
		then, bound := b.made[signature]
		switch removed := len(then.thinking) - len(now.thinking); {
		case !bound:
			return fmt.Errorf("thinking %q was never bound", signature)
		case then.content != now.content:
			return fmt.Errorf("what precedes thinking %q has changed", signature)
		case removed < 0 || !slices.Equal(then.thinking[removed:], now.thinking):
			return fmt.Errorf("the thinking before %q has a gap or an addition", signature)
		}
		return nil
	})
	return err
}

// Signatures returns the signatures of a request's thinking, in order.
func Signatures(request []byte) ([]string, error) {
	end, err := walkThinking(request, func(string, prefix) error { return nil })
	return end.thinking, err
}

// walkThinking visits each signed block with what precedes it, and returns what would precede a reply.
func walkThinking(rendered []byte, visit func(signature string, before prefix) error) (prefix, error) {
	var request object
	if err := decode(rendered, &request); err != nil {
		return prefix{}, err
	}
	var p prefix
	add := func(role string, content any) {
		p.content = sha256.Sum256(fmt.Appendf(p.content[:], "%s %s", role, marshal(content)))
	}
	add("system", request["system"])
	for _, message := range elements(request["messages"]) {
		for _, part := range elements(field(message, "content")) {
			if kind := field(part, "type"); kind != "thinking" && kind != "redacted_thinking" {
				add(text(field(message, "role")), part)
				continue
			}
			signature := text(field(part, "signature")) + text(field(part, "data"))
			if err := visit(signature, p); err != nil {
				return p, err
			}
			p.thinking = append(p.thinking, signature)
		}
	}
	return p, nil
}
