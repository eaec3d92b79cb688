package hooks

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
)

// A Grade is the outcome of one check.
type Grade string

// The grades. Unknown means that there is nothing to go by yet, and Skipped that the check does not apply.
const (
	Good    Grade = "yes"
	Bad     Grade = "no"
	Unknown Grade = "not yet"
	Skipped Grade = "-"
)

// A Check answers one question about a host.
type Check struct {
	Grade  Grade  `json:"grade"`
	Detail string `json:"detail,omitempty"`
}

// A Diagnosis says how far jevctx works in a host.
type Diagnosis struct {
	Host      string          `json:"host"`
	Installed Check           `json:"installed"`
	Trusted   Check           `json:"trusted"`
	Firing    Check           `json:"firing"`
	Applied   Check           `json:"applied"`
	Route     *claude.Route   `json:"route,omitempty"`
	Failure   *health.Failure `json:"last_failure,omitempty"`
}

// Healthy reports whether nothing needs the user's attention. A host without jevctx needs none.
func (d Diagnosis) Healthy() bool {
	return !slices.Contains([]Grade{d.Installed.Grade, d.Trusted.Grade, d.Firing.Grade, d.Applied.Grade}, Bad)
}

// Diagnose checks each host that is on this machine against the running binary and a store.
func Diagnose(store string) ([]Diagnosis, error) {
	setup, err := install.NewSetup(store)
	if err != nil {
		return nil, err
	}
	diagnoses := []Diagnosis{}
	for _, host := range allHosts {
		d := diagnose(host, setup)
		hasRun := d.Applied.Grade != Skipped || d.Failure != nil
		if hasRun || d.Installed.Grade != Skipped || isPresent(host) {
			diagnoses = append(diagnoses, d)
		}
	}
	return diagnoses, nil
}

// isPresent reports whether a host has a command on the PATH or a folder of settings.
func isPresent(h *install.Host) bool {
	if _, err := exec.LookPath(h.Name); err == nil {
		return true
	}
	config, _ := h.ConfigDir()
	_, err := os.Stat(config)
	return err == nil
}

// diagnose checks the host's files against setup, and reads what its hooks have logged.
func diagnose(h *install.Host, setup install.Setup) Diagnosis {
	skipped := Check{Grade: Skipped}
	d := Diagnosis{Host: h.Name, Installed: checkInstalled(h, setup), Trusted: skipped, Firing: skipped, Applied: skipped}
	isInstalled := d.Installed.Grade != Skipped
	// The proxy needs no installation.
	if sent, proxied := health.Read[time.Time](setup.Store, h.Name, health.ProxiedFile); proxied {
		d.Applied = Check{Good, "pruned through the proxy at " + sent.Local().Format(time.DateTime)}
	}
	failure, failed := health.Read[health.Failure](setup.Store, h.Name, health.FailureFile)
	if failed && (isInstalled || strings.HasPrefix(failure.Cause, health.ProxyCause)) {
		d.Failure = &failure
	}
	if !isInstalled {
		return d
	}

	turn, _ := health.Read[health.Activity](setup.Store, h.Name, health.ActivityFile)
	d.Trusted = checkTrusted(h, setup, turn)
	d.Firing = checkFiring(h, turn, d.Failure)
	if stopped := h.SweepsStopped(setup.Store); stopped != "" {
		d.Applied = Check{Bad, stopped}
	} else if d.Applied.Grade == Skipped {
		d.Applied = checkApplied(h, turn.Edits)
	}
	if h.Rewrites && d.Trusted.Grade == Good {
		d.addRoute(setup.Store)
	}
	return d
}

func checkTrusted(h *install.Host, setup install.Setup, turn health.Activity) Check {
	if h.Trust != nil {
		if err := h.Trust(setup); err != nil {
			return Check{Bad, err.Error()}
		}
	}
	if turn.ModuleBlocked {
		return Check{Bad, "the last turn ran without the plugin's module: a policy or a remote switch " +
			"blocks it, or Claude Code is older than 2.1.287; 'claude --debug' says which"}
	}
	return Check{Grade: Good}
}

func checkFiring(h *install.Host, turn health.Activity, failure *health.Failure) Check {
	failedSince := failure != nil && !failure.Answered && failure.Time.After(turn.Time)
	switch {
	case turn.FellBack || failedSince:
		return Check{Bad, "the latest hook failed"}
	case turn.Time.IsZero():
		return Check{Unknown, "no turn has ended; " + h.NextStep}
	}
	return Check{Good, "last turn at " + turn.Time.Local().Format(time.DateTime)}
}

func checkApplied(h *install.Host, edits protocol.Tally) Check {
	counts := fmt.Sprintf("%d of %d shortenings took effect", edits.Applied, edits.Asked)
	switch {
	case !h.Prunes:
		return Check{Skipped, h.Limit}
	case edits.Asked == 0:
		return Check{Unknown, "nothing has needed shortening"}
	case edits.Applied < edits.Asked:
		return Check{Bad, counts}
	}
	return Check{Good, counts}
}

// addRoute gives Claude Code's route as its latest session found it.
func (d *Diagnosis) addRoute(store string) {
	route, err := ClaudeRoute(store)
	if err != nil {
		d.Firing = Check{Bad, err.Error()}
		return
	}
	d.Route = &route
	if access, _ := health.Read[protocol.Access](store, d.Host, health.AccessFile); access.Barrier == protocol.Failed {
		d.Applied = Check{Bad, "the proxy failed"}
	}
}

func checkInstalled(h *install.Host, setup install.Setup) Check {
	remedy := fmt.Sprintf("run 'jevctx install %s'", h.Name)
	present, err := h.Uninstall(setup, true)
	if err != nil {
		return Check{Bad, err.Error()}
	}
	if len(present) == 0 {
		return Check{Skipped, remedy}
	}
	missing, err := h.Install(setup, true)
	if err != nil {
		return Check{Bad, err.Error()}
	}
	if len(missing) > 0 {
		return Check{Bad, fmt.Sprintf("%s is missing, or is for another version, binary or store; %s", missing[0].Path, remedy)}
	}
	return Check{Grade: Good}
}
