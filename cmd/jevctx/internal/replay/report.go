package replay

import (
	"slices"

	"github.com/jevctx/jevctx/render/cost"
)

// A Report is the outcome of a replay. Every list of rows has the same policies in the same order:
// no pruning, the other baselines, and then jevctx at each threshold.
type Report struct {
	Requests int   `json:"requests"`
	Total    []Row `json:"total"`
	// Agents are in the order of what they cost, the highest first.
	Agents   []*Agent  `json:"agents"`
	Sessions []Session `json:"sessions"`
	Skipped  []Skipped `json:"skipped,omitempty"`
}

// An Agent is the outcome for the sessions of one agent.
type Agent struct {
	Name  string `json:"agent"`
	Title string `json:"-"`
	// Command turns jevctx on there. It is empty if jevctx is on already.
	Command string `json:"command"`
	// Logins are those under which Claude Code's sessions were replayed.
	Logins   []Login  `json:"logins,omitempty"`
	Sessions int      `json:"sessions"`
	Requests int      `json:"requests"`
	Spending Spending `json:"spending_usd"`
	// Unpriced counts the sessions with a model whose price is not known, and Unmetered those that record no usage.
	Unpriced  int `json:"unpriced_sessions"`
	Unmetered int `json:"unmetered_sessions"`
	// DeferredTokens is the size of the tools that jevctx's rows leave out of each request.
	DeferredTokens int      `json:"deferred_tool_tokens,omitempty"`
	Rows           []Row    `json:"policies"`
	Choices        []Choice `json:"choices,omitempty"`
}

// A Choice is what a setting that the user has not chosen would add to jevctx's first row.
type Choice struct {
	Setting string `json:"setting"`
	Command string `json:"command"`
	// Caveat says what the user gives up by it, if anything.
	Caveat string `json:"caveat,omitempty"`
	// Dollars is the further saving, and Misses the further misses. Either may be negative.
	Dollars float64 `json:"adds_usd"`
	Misses  int     `json:"adds_misses"`
}

// A Session is the outcome for one transcript.
type Session struct {
	Name     string     `json:"name"`
	Agent    string     `json:"agent"`
	Model    string     `json:"model,omitempty"`
	Requests int        `json:"requests"`
	Cache    cost.Cache `json:"cache"`
	// Bill, Cost and Misses are those of jevctx's first row, and RawCost is the cost with no pruning.
	Bill    float64 `json:"bill"`
	Cost    float64 `json:"cost_tokens"`
	RawCost float64 `json:"raw_cost_tokens"`
	Misses  int     `json:"misses"`
	Rows    []Row   `json:"policies"`

	// alone is the session's agent, as if it had no other session.
	alone Agent
}

// A Skipped is a transcript that could not be replayed.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	Err    error  `json:"-"`
}

// A Row is how one policy did.
type Row struct {
	Policy   string `json:"policy"`
	Baseline bool   `json:"baseline"`
	// Bill is Dollars relative to no pruning, and Tokens the same for Sent. Worst is the highest bill of any session.
	Bill   float64 `json:"bill"`
	Tokens float64 `json:"tokens"`
	Worst  float64 `json:"worst"`
	// Misses counts the requests whose reply used something that was out of view.
	Misses      int     `json:"misses"`
	MissPercent float64 `json:"miss_percent"`
	// Rewrites counts changes to sent text while the cache was warm, and Unseen the results shortened on arrival.
	Rewrites int `json:"rewrites"`
	Unseen   int `json:"unseen"`
	// Summaries counts the times that the host had to summarize a full context.
	Summaries int `json:"summaries"`
	// ThinkingDropped counts the signed blocks that were left out. It is not worked out for baselines.
	ThinkingDropped int `json:"thinking_dropped"`
	// Renewals counts the requests that only kept the cache warm.
	Renewals int `json:"renewals"`
	// Cost is the whole bill and Net what it saves, each as the number of uncached input tokens that would cost as much.
	Cost float64 `json:"cost_tokens"`
	Net  float64 `json:"net_tokens"`
	Sent float64 `json:"sent_tokens"`
	// Dollars is the whole bill at list prices. It includes Fee, which Jev charged, and RenewalDollars.
	Dollars        float64 `json:"cost_usd"`
	Fee            float64 `json:"fee_usd"`
	RenewalDollars float64 `json:"renewals_usd"`

	summaryDollars float64
}

// Own returns the index of jevctx's first row in every list of rows.
func (*Report) Own() int { return len(baselines) }

func (r *Report) add(session Session) {
	r.Sessions = append(r.Sessions, session)
	r.Requests += session.Requests
	r.Total = addRows(r.Total, session.Rows, r.Requests)

	one := &session.alone
	index := slices.IndexFunc(r.Agents, func(agent *Agent) bool { return agent.Name == one.Name })
	if index < 0 {
		index = len(r.Agents)
		r.Agents = append(r.Agents, &Agent{Name: one.Name, Title: one.Title, Command: one.Command})
	}
	agent := r.Agents[index]
	agent.Sessions++
	agent.Requests += session.Requests
	agent.Unpriced += one.Unpriced
	agent.Unmetered += one.Unmetered
	agent.DeferredTokens = max(agent.DeferredTokens, one.DeferredTokens)
	agent.Spending.add(one.Spending, 1)
	agent.Rows = addRows(agent.Rows, session.Rows, agent.Requests)
	agent.Logins = slices.Compact(slices.Sorted(slices.Values(append(agent.Logins, one.Logins...))))
	for _, choice := range one.Choices {
		agent.addChoice(choice)
	}
}

func (a *Agent) addChoice(choice Choice) {
	index := slices.IndexFunc(a.Choices, func(known Choice) bool { return known.Setting == choice.Setting })
	if index < 0 {
		a.Choices = append(a.Choices, choice)
		return
	}
	a.Choices[index].Dollars += choice.Dollars
	a.Choices[index].Misses += choice.Misses
}

func addRows(total, rows []Row, requests int) []Row {
	if total == nil {
		total = make([]Row, len(rows))
	}
	for i, row := range rows {
		total[i].add(row)
		total[i].relate(total[0], requests)
	}
	return total
}

func (r *Row) add(other Row) {
	r.Policy = other.Policy
	r.Baseline = other.Baseline
	r.Worst = max(r.Worst, other.Worst)
	r.Misses += other.Misses
	r.Rewrites += other.Rewrites
	r.Unseen += other.Unseen
	r.Summaries += other.Summaries
	r.ThinkingDropped += other.ThinkingDropped
	r.Renewals += other.Renewals
	r.Cost += other.Cost
	r.Sent += other.Sent
	r.Dollars += other.Dollars
	r.Fee += other.Fee
	r.RenewalDollars += other.RenewalDollars
}

// relate works out the figures that compare a row with no pruning.
func (r *Row) relate(unpruned Row, requests int) {
	r.Bill = r.Dollars / unpruned.Dollars
	r.Net = unpruned.Cost - r.Cost
	r.Tokens = r.Sent / unpruned.Sent
	r.MissPercent = 100 * float64(r.Misses) / float64(requests)
}

func (s *Session) add(policy string, baseline bool, row Row) {
	row.Policy = policy
	row.Baseline = baseline
	s.Rows = append(s.Rows, row)
	added := &s.Rows[len(s.Rows)-1]
	added.relate(s.Rows[0], s.Requests)
	added.Worst = added.Bill
}
