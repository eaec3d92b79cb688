package wrap

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/proxy"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A finishedRun is what there is to tell of an agent that has ended.
type finishedRun struct {
	agent    agent
	config   proxy.Config
	started  time.Time
	activity proxy.Activity
	// bypassCause is why requests may have gone round the proxy.
	bypassCause string
}

// summary says in one line what the run saved, or why it could save nothing.
func (r finishedRun) summary() string {
	savings, err := r.savings()
	switch {
	case err != nil:
		return fmt.Sprintf("the saving is not known: %v", err)
	case savings.Requests == 0 && r.activity.Requests == 0:
		cause := cmp.Or(r.bypassCause, "the program made none, or its own settings name another URL")
		return "no request came through, so nothing was saved. The likely cause: " + cause
	case savings.Requests == 0:
		requests := display.Counted(r.activity.Requests, "request")
		return "saved nothing: " + requests + " came through, but none that was answered and could be pruned"
	case savings.Net == 0:
		return "saved nothing yet on " + display.Counted(savings.Requests, "request")
	case r.activity.Pruned && r.agent.afterPruning != "":
		return "saved " + savings.String() + ". " + r.agent.afterPruning
	default:
		return "saved " + savings.String()
	}
}

// savings counts only this run's requests, also in a conversation that it has resumed.
func (r finishedRun) savings() (gain.Savings, error) {
	manager := sessions.New(settings.OpenStore(r.config.Store), sessions.Options{ReloadSettings: true})
	defer manager.Store().Close()
	names, err := r.branches(manager)
	if err != nil {
		return gain.Savings{}, err
	}
	sum := gain.Sum{Since: r.started}
	for _, name := range names {
		current, err := manager.Current(name)
		if err != nil {
			return gain.Savings{}, err
		}
		err = sum.Add(current.Session, current.Settings)
		current.Close()
		if err != nil {
			return gain.Savings{}, err
		}
	}
	return sum.Report(nil).Total, nil
}

// branches names the run's conversations. Those of a plugin are known only by their host, folder and time.
func (r finishedRun) branches(manager *sessions.Manager) ([]string, error) {
	if r.agent.plugin == "" {
		return slices.Sorted(maps.Keys(r.activity.Branches)), nil
	}
	repo := &branch.Repo{Store: manager.Store()}
	defer repo.Close()
	tips, err := repo.Branches(r.agent.plugin + "/")
	var names []string
	for _, tip := range tips {
		if tip.Source.Folder == r.config.Folder && tip.Updated.After(r.started) {
			names = append(names, tip.Name)
		}
	}
	return names, err
}
