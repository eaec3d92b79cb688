package jevtest

import (
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A Question is one question as the server received it.
type Question struct {
	ID string
	// Type is noul, choice or score.
	Type string
	// State, Instructions and Criteria are JSON.
	State, Instructions, Criteria string
	// Labels are a choice's options, or the numbers of a score's levels.
	Labels []string
}

// Field returns a field of the instructions, by gjson path.
func (q Question) Field(path string) string { return gjson.Get(q.Instructions, path).String() }

// Mentions reports whether the instructions hold a text that needs no escapes in JSON.
func (q Question) Mentions(text string) bool { return strings.Contains(q.Instructions, text) }

// An Answer is a scripted answer. Only the fields for the question's type are used.
type Answer struct {
	Noul, Score float64
	// Choice defaults to the first option.
	Choice string
	// Confidence defaults to 1. A choice's probabilities follow from it, unless they are given by label.
	Confidence    float64
	Probabilities map[string]float64
}

func (q Question) encode(answer Answer) object {
	if q.Type == "noul" {
		return object{"type": q.Type, "noul": answer.Noul}
	}
	if answer.Confidence == 0 {
		answer.Confidence = 1
	}
	if answer.Choice == "" {
		answer.Choice = q.Labels[0]
	}
	probabilities, legend := object{}, object{}
	for level, label := range q.Labels {
		share := (1 - answer.Confidence) / float64(len(q.Labels))
		switch {
		case answer.Probabilities != nil:
			share = answer.Probabilities[label]
		case q.Type == "score":
			share = max(0, 1-math.Abs(answer.Score-float64(level)))
		case label == answer.Choice:
			share += answer.Confidence
		}
		probabilities[label] = math.Round(share*100) / 100
		if q.Type == "score" {
			legend[label] = json.RawMessage(gjson.Get(q.Criteria, label).Raw)
		}
	}
	encoded := object{"type": q.Type, "confidence": answer.Confidence, "probabilities": probabilities}
	if q.Type == "score" {
		encoded["score"] = answer.Score
		encoded["legend"] = legend
	} else {
		encoded["choice"] = answer.Choice
	}
	return encoded
}

type refusal struct {
	status int
	detail any
}

func badBody(message string) *refusal { return &refusal{http.StatusBadRequest, message} }

func invalid(message string, location ...string) *refusal {
	return &refusal{http.StatusUnprocessableEntity, []object{{"loc": append([]string{"body"}, location...), "msg": message, "type": "value_error"}}}
}

func (request *Request) parse() *refusal {
	if !utf8.ValidString(request.Body) || !gjson.Valid(request.Body) {
		return badBody("The body must be JSON in UTF-8 without a byte order mark")
	}
	body := gjson.Parse(request.Body)
	if nestedBeyond(body, 64) {
		return badBody("The body is nested more than 64 levels deep")
	}
	fields := body.Map()
	model, state, questions := fields["model"], fields["state"], fields["questions"]
	switch {
	case hasOtherField(fields, "model", "state", "questions"):
		return badBody("Unknown field")
	case model.Type != gjson.String:
		return invalid("Field required", "model")
	case !isContent(state):
		return invalid("Field required", "state")
	case !questions.IsObject() || len(questions.Map()) == 0:
		return invalid("At least one question is required", "questions")
	case !slices.Contains([]string{"jev-latest", "jev-preview", "jev-1.13.0", Model}, model.Str):
		return &refusal{http.StatusBadRequest, object{"error_type": "api_usage_error", "message": "Unknown model: " + model.Str}}
	}
	var parsed []Question
	for id, value := range questions.ForEach {
		question, problem := parseQuestion(value)
		if id.Str == "" {
			return badBody("A question id must not be empty")
		}
		if problem != "" {
			return invalid(problem, "questions", id.Str)
		}
		question.ID = id.Str
		question.State = state.Raw
		parsed = append(parsed, question)
	}
	request.Model = model.Str
	request.State = state.Raw
	request.Questions = parsed
	return nil
}

func parseQuestion(value gjson.Result) (q Question, problem string) {
	fields := value.Map()
	instructions, criteria := fields["instructions"], fields["criteria"]
	q = Question{Type: fields["type"].Str, Instructions: instructions.Raw, Criteria: criteria.Raw}
	if hasOtherField(fields, "type", "instructions", "criteria") || instructions.Type != gjson.Null && !isContent(instructions) {
		return q, "A question takes a type, instructions and criteria"
	}
	described := 0
	if criteria.Type != gjson.Null {
		for label, criterion := range criteria.ForEach {
			if criteria.IsArray() {
				label.Str = strconv.Itoa(len(q.Labels))
			}
			if slices.Contains(q.Labels, label.Str) || criterion.Type != gjson.Null && !isContent(criterion) {
				return q, "Criteria must be distinct, and each a string, an object or an array"
			}
			q.Labels = append(q.Labels, label.Str)
			if isContent(criterion) {
				described++
			}
		}
	}
	count := len(q.Labels)
	switch q.Type {
	case "noul":
		isTrueOrFalse := criteria.IsObject() && !hasOtherField(criteria.Map(), "true", "false")
		isEmpty := described == 0 && !isContent(instructions)
		if isEmpty || criteria.Type != gjson.Null && !isTrueOrFalse {
			return q, "A noul needs instructions, or criteria for true or false"
		}
	case "choice":
		if !criteria.IsObject() || count < 1 || count > 255 {
			return q, "A choice needs 1 to 255 options"
		}
	case "score":
		hasLevels := criteria.IsArray() && count >= 1 && count <= 10
		if !hasLevels || described < count {
			return q, "A score needs 1 to 10 levels, none of them null"
		}
	default:
		return q, "Unknown question type"
	}
	return q, ""
}

func isContent(value gjson.Result) bool {
	return value.Type == gjson.String || value.Type == gjson.JSON
}

func hasOtherField(fields map[string]gjson.Result, known ...string) bool {
	for name := range fields {
		if !slices.Contains(known, name) {
			return true
		}
	}
	return false
}

func nestedBeyond(value gjson.Result, levels int) bool {
	if value.Type != gjson.JSON {
		return false
	}
	for _, member := range value.ForEach {
		if levels == 0 || nestedBeyond(member, levels-1) {
			return true
		}
	}
	return levels == 0
}

// tokens counts the state with the longest question, and with all of them.
func (request *Request) tokens() (longest, total int) {
	for _, question := range request.Questions {
		size := tokensIn(question.Instructions) + tokensIn(question.Criteria) + 10
		longest = max(longest, size)
		total += size
	}
	shared := 270 + tokensIn(request.State)
	return shared + longest, shared + total
}

// tokensIn takes the densest reported rates: two ASCII characters a token, and one of any other.
func tokensIn(text string) int {
	halves := 0
	for _, r := range text {
		halves++
		if r >= utf8.RuneSelf {
			halves++
		}
	}
	return halves / 2
}
