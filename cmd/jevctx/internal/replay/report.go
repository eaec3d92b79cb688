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
	// Agents are in the order of what they cost, the dearest first.
	Agents   []*Agent  `json:"agents"`
	Sessions []Session `json:"sessions"`
	Skipped  []Skipped `json:"skipped,omitempty"`
}

// An Agent is the outcome for the sessions of one agent.
type Agent struct {
	Name  string `json:"agent"`
	Title string `json:"-"`
	// Command turns jevctx on there.
	Command  string   `json:"command"`
	Sessions int      `json:"sessions"`
	Requests int      `json:"requests"`
	Spending Spending `json:"spending_usd"`
	// Unpriced counts the sessions with a model whose price is not known, and Unmetered those that record no usage.
	Unpriced  int   `json:"unpriced_sessions"`
	Unmetered int   `json:"unmetered_sessions"`
	Rows      []Row `json:"policies"`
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

	// alone is the session's agent, as if it had no other.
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
	// Bill and Tokens are relative to no pruning, and Worst is the highest bill of any one session.
	Bill   float64 `json:"bill"`
	Tokens float64 `json:"tokens"`
	Worst  float64 `json:"worst"`
	// Misses counts the requests whose reply used something that was out of view.
	Misses      int     `json:"misses"`
	MissPercent float64 `json:"miss_percent"`
	// Rewrites counts changes to sent text while the cache was warm, and Unseen the results shortened on arrival.
	Rewrites int `json:"rewrites"`
	Unseen   int `json:"unseen"`
	// ThinkingDropped counts the signed blocks that were left out. It is not worked out for baselines.
	ThinkingDropped int `json:"thinking_dropped"`
	// Cost is the whole bill and Net what it saves, each as the number of uncached input tokens that would cost as much.
	Cost float64 `json:"cost_tokens"`
	Net  float64 `json:"net_tokens"`
	Sent float64 `json:"sent_tokens"`
	// Dollars is the whole bill at list prices. Fee is the part of it that Jev charged.
	Dollars float64 `json:"cost_usd"`
	Fee     float64 `json:"fee_usd"`
}

// Own returns the index of jevctx's first row in every list of rows.
func (*Report) Own() int { return len(baselines) }

func (r *Report) add(session Session) {
	r.Sessions, r.Requests = append(r.Sessions, session), r.Requests+session.Requests
	r.Total = addRows(r.Total, session.Rows, r.Requests)

	one := session.alone
	index := slices.IndexFunc(r.Agents, func(agent *Agent) bool { return agent.Name == one.Name })
	if index < 0 {
		index, r.Agents = len(r.Agents), append(r.Agents, &Agent{Name: one.Name, Title: one.Title, Command: one.Command})
	}
	agent := r.Agents[index]
	agent.Sessions, agent.Requests = agent.Sessions+1, agent.Requests+session.Requests
	agent.Unpriced, agent.Unmetered = agent.Unpriced+one.Unpriced, agent.Unmetered+one.Unmetered
	agent.Spending.add(one.Spending, 1)
	agent.Rows = addRows(agent.Rows, session.Rows, agent.Requests)
}

func addRows(total, rows []Row, requests int) []Row {
	if total == nil {
		total = make([]Row, len(rows))
	}
	for i, row := range rows {
		sum := &total[i]
		sum.Policy, sum.Baseline, sum.Worst = row.Policy, row.Baseline, max(sum.Worst, row.Worst)
		sum.Misses, sum.Rewrites, sum.Unseen = sum.Misses+row.Misses, sum.Rewrites+row.Rewrites, sum.Unseen+row.Unseen
		sum.Cost, sum.Sent, sum.Dollars, sum.Fee = sum.Cost+row.Cost, sum.Sent+row.Sent, sum.Dollars+row.Dollars, sum.Fee+row.Fee
		sum.ThinkingDropped += row.ThinkingDropped
		sum.relate(total[0], requests)
	}
	return total
}

func (r *Row) relate(unpruned Row, requests int) {
	r.Bill, r.Net, r.Tokens = r.Cost/unpruned.Cost, unpruned.Cost-r.Cost, r.Sent/unpruned.Sent
	r.MissPercent = 100 * float64(r.Misses) / float64(requests)
}

func (s *Session) add(policy string, baseline bool, row Row) {
	row.Policy, row.Baseline = policy, baseline
	s.Rows = append(s.Rows, row)
	added := &s.Rows[len(s.Rows)-1]
	added.relate(s.Rows[0], s.Requests)
	added.Worst = added.Bill
}
