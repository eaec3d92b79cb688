package ask

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jevctx/jevctx/hooks/ask/schema"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/redact"
)

const searchSchema = `{"type":"object","required":["question","results"],"properties":{
"question":{"type":"string","minLength":1},
"results":{"type":"array","maxItems":480,"items":{"type":"object","required":["id"],"properties":{
	"id":{"type":"string"},"title":{"type":"string"},"url":{"type":"string"},"snippet":{"type":"string"}}}},
"queries_tried":{"type":"array","maxItems":20,"items":{"type":"string"}},
"candidate_queries":{"type":"array","maxItems":5,"items":{"type":"string","minLength":1}},
"round_index":{"type":"integer","minimum":0,"description":"From 1; 0 counts as 1"},
"max_rounds":{"type":"integer","minimum":1,"description":"Default 3"},
"top_k":{"type":"integer","minimum":1,"description":"Default 6"},
"reading_failed":{"type":"boolean","description":"Pages would not open"}}}`

const searchQueryLimit = 300

type searchResult struct{ ID, Title, URL, Snippet string }

type searchRequest struct {
	Question      string         `json:"question"`
	Results       []searchResult `json:"results"`
	Tried         []string       `json:"queries_tried"`
	Candidates    []string       `json:"candidate_queries"`
	Round         int            `json:"round_index"`
	MaxRounds     int            `json:"max_rounds"`
	TopK          int            `json:"top_k"`
	ReadingFailed bool           `json:"reading_failed"`
}

// A searchAdvice is the result of search.
type searchAdvice struct {
	// Decision is answer, answer_from_what_we_have, search_more, propose_queries or unknown.
	Decision string `json:"decision"`
	// Sufficient and Sufficiency are nil unless Jev said.
	Sufficient  *bool    `json:"sufficient"`
	Sufficiency *float64 `json:"sufficiency"`
	// NextQuery is one of the caller's candidates, for the decision search_more.
	NextQuery *string `json:"next_query"`
	*rerankResult
}

func search(ctx context.Context, judge Judge, arguments []byte) (any, error) {
	request := searchRequest{MaxRounds: 3, TopK: 6}
	if err := schema.Decode(searchSchema, arguments, &request); err != nil {
		return nil, err
	}
	if err := checkDistinct("results", request.Results, func(r searchResult) string { return r.ID }); err != nil {
		return nil, err
	}
	passages := make([]passage, len(request.Results))
	for i, r := range request.Results {
		passages[i] = passage{r.ID, strings.TrimSpace(r.Title + "\n" + r.URL + "\n" + r.Snippet)}
	}
	ranking, state := rank(ctx, judge, rerankRequest{
		Query:      request.Question,
		Candidates: passages,
		TopK:       request.TopK,
		Relevance:  evenOdds,
		Injection:  evenOdds,
	})
	var next *string
	if ranking.Status != statusFailOpen {
		next = request.chooseQuery(ctx, judge, ranking, state)
	}
	return request.advise(ranking, next), nil
}

// advise decides what the caller should do, given the query that Jev would try next, if any.
func (s searchRequest) advise(ranking *rerankResult, next *string) *searchAdvice {
	advice := &searchAdvice{rerankResult: ranking, Sufficiency: ranking.Answerable}
	isJudged := advice.Sufficiency != nil
	if isJudged {
		advice.Sufficient = new(*advice.Sufficiency >= evenOdds)
	}
	switch round := max(s.Round, 1); {
	case isJudged && *advice.Sufficient:
		advice.Decision = "answer"
	case round >= s.MaxRounds, s.ReadingFailed && round >= 2:
		advice.Decision = "answer_from_what_we_have"
	case next != nil:
		advice.Decision = "search_more"
		advice.NextQuery = next
	case isJudged && ranking.Status == statusOK:
		advice.Decision = "propose_queries"
	default:
		advice.Decision = "unknown"
	}
	return advice
}

// chooseQuery asks for the next query in the same request as for sufficiency.
func (s searchRequest) chooseQuery(ctx context.Context, judge Judge, ranking *rerankResult, state queryState) *string {
	for _, query := range s.Tried {
		state.Tried = append(state.Tried, redact.Head(query, searchQueryLimit))
	}
	var untried []string
	var options []jev.Option
	for _, query := range s.Candidates {
		same := func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(query)) }
		if !slices.ContainsFunc(s.Tried, same) && !slices.ContainsFunc(untried, same) {
			untried = append(untried, query)
			label := "query " + strconv.Itoa(len(untried))
			options = append(options, jev.Option{Label: label, Description: redact.Head(query, searchQueryLimit)})
		}
	}
	if len(untried) == 0 {
		ranking.followUp(ctx, judge, state)
		return nil
	}
	options = append(options, jev.Option{Label: "none", Description: "None of these would find what is missing"})
	question := jev.Choice("Which search would best find what is still needed to answer `query`?", options...)
	answer := ranking.followUp(ctx, judge, state, question)[0]
	if answer == nil {
		return nil
	}
	if i := winner(answer, options); i < len(untried) {
		return &untried[i]
	}
	return nil
}
