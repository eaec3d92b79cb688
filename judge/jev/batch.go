package jev

import "fmt"

const (
	// The service allows 32k tokens for the state and one question, and 64k for a request. These leave a margin.
	maxQuestionTokens = 28_000
	maxRequestTokens  = 56_000
	// maxBatch is the most questions that some compatible servers take.
	maxBatch = 64

	requestOverhead = 300
)

// tokensIn errs high: hex and dense JSON take two bytes a token, and CJK three.
func tokensIn(data []byte) int { return (len(data) + 1) / 2 }

// EstimateFee returns, in US dollars, about the most that Jev would charge for a request's body.
func EstimateFee(body []byte) float64 {
	return float64(requestOverhead+tokensIn(body)) * dollarsPerToken
}

// A plan is the requests that put some questions about one state.
type plan struct {
	// opening is a request's body up to its first question.
	opening []byte
	batches [][]*encoded
}

func (c *Client) plan(state any, questions []Question) (*plan, error) {
	e := encoder{key: c.config.Key}
	e.out.WriteString(`{"model":`)
	e.quote(c.config.Model)
	e.out.WriteString(`,"state":`)
	if err := e.content(state); err != nil {
		return nil, fmt.Errorf("state: %w", err)
	}
	e.out.WriteString(`,"questions":{`)
	p := &plan{opening: e.take()}

	// Even batches finish together.
	count := max(1, (len(questions)+maxBatch-1)/maxBatch)
	size := (len(questions) + count - 1) / count
	shared := requestOverhead + tokensIn(p.opening)
	var batch []*encoded
	used := shared
	for i, question := range questions {
		q, err := e.question(i, question)
		if err != nil {
			return nil, fmt.Errorf("question %d: %w", i+1, err)
		}
		tokens := tokensIn(q.json)
		if shared+tokens > maxQuestionTokens {
			// The estimate may be wrong, so the server decides; alone, it takes no other question down with it.
			p.batches = append(p.batches, []*encoded{q})
			continue
		}
		if len(batch) == size || used+tokens > maxRequestTokens {
			p.batches = append(p.batches, batch)
			batch = nil
			used = shared
		}
		batch = append(batch, q)
		used += tokens
	}
	if len(batch) > 0 {
		p.batches = append(p.batches, batch)
	}
	return p, nil
}

func (p *plan) body(batch []*encoded) []byte {
	size := len(p.opening) + len("}}")
	for _, q := range batch {
		size += len(q.json) + 1
	}
	body := append(make([]byte, 0, size), p.opening...)
	for i, q := range batch {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, q.json...)
	}
	return append(body, "}}"...)
}

// Preview returns the exact bodies that [Client.Ask] would send first, and makes no connection.
// A retry repeats a body, and a split sends its questions in two.
func (c *Client) Preview(state any, questions []Question) ([][]byte, error) {
	p, err := c.plan(state, questions)
	if err != nil {
		return nil, err
	}
	bodies := make([][]byte, len(p.batches))
	for i, batch := range p.batches {
		bodies[i] = p.body(batch)
	}
	return bodies, nil
}
