package transcript

// The APIs that a message list may be made for. Where a message shows its API, that is the Type of its entry.
const (
	apiAnthropic = "anthropic"
	apiOpenAI    = "openai"
	apiResponses = "responses"
	apiConverse  = "converse"
	apiGemini    = "gemini"
	// apiOther has the parts of a library or a host, and of no provider.
	apiOther = "other"
)

// apiRules are all that differs between the message lists of two APIs, once they have been parsed.
type apiRules struct {
	name string
	// recognizes reports whether a message gives the API away.
	recognizes func(message value) bool
	// interrupted returns the result that stands in for that of an interrupted call, or nil if there can be none.
	interrupted func(call value, id string) []byte
	// resultsMessage is set where results are parts of a message. It is the template of a message of such parts.
	resultsMessage string
}

const userMessageOfParts = `{"role":"user","content":[%]}`

// apis are in the order in which they are tried on a message.
var apis = [...]apiRules{
	{
		name: apiGemini, recognizes: hasGeminiParts,
		interrupted: interruptedGeminiCall, resultsMessage: `{"role":"user","parts":[%]}`,
	},
	{name: apiOpenAI, recognizes: hasOpenAIToolFields, interrupted: interruptedOpenAICall},
	{
		name: apiAnthropic, recognizes: hasAnthropicPart,
		interrupted: interruptedAnthropicCall, resultsMessage: userMessageOfParts,
	},
	{
		name: apiConverse, recognizes: hasConversePart,
		interrupted: interruptedConverseCall, resultsMessage: userMessageOfParts,
	},
	{name: apiResponses, recognizes: isResponsesItem, interrupted: interruptedResponsesCall},
	{
		name: apiOther, recognizes: hasLibraryPart,
		interrupted: interruptedAnthropicCall, resultsMessage: userMessageOfParts,
	},
}

// apiOf returns the API that a message gives away, if any.
func apiOf(message value) string {
	for i := range apis {
		if apis[i].recognizes(message) {
			return apis[i].name
		}
	}
	// Gateways add these fields to other APIs' messages too, so they count last.
	if message.either(openAIReasoningFields...).exists() {
		return apiOpenAI
	}
	return ""
}

// rulesOfAPI returns an API's entry in the table, or else that of apiOther.
func rulesOfAPI(name string) *apiRules {
	for i := range apis {
		if apis[i].name == name {
			return &apis[i]
		}
	}
	return &apis[len(apis)-1]
}

func hasLibraryPart(message value) bool { return hasPartOfType(message, "toolCall", "tool-call") }

func hasPartOfType(message value, types ...string) bool {
	for part := range message.get("content").elements {
		if part.get("type").isOneOf(types...) {
			return true
		}
	}
	return false
}

// replyUsage reads the usage of a reply from any API.
func replyUsage(reply value) Usage {
	usage := reply.get("usage")
	switch {
	case isGeminiUsage(usage):
		return geminiUsage(usage)
	case isConverseUsage(usage):
		return converseUsage(usage)
	case isAnthropicUsage(usage):
		return anthropicUsage(reply)
	}
	return openAIUsage(usage)
}

// replyTier reads the tier of a reply from any API. OpenAI gives it beside the usage, and the proxy notes it within.
func replyTier(reply value) Tier {
	usage := reply.get("usage")
	if isAnthropicUsage(usage) || !usage.exists() {
		return anthropicTier(usage)
	}
	if tier := usage.get("service_tier"); tier.exists() {
		return openAITier(tier)
	}
	return openAITier(reply.get("service_tier"))
}
