package hooks

import (
	"fmt"
	"slices"
	"strings"
	"time"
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
	Host      string   `json:"host"`
	Installed Check    `json:"installed"`
	Trusted   Check    `json:"trusted"`
	Firing    Check    `json:"firing"`
	Applied   Check    `json:"applied"`
	Failure   *Failure `json:"last_failure,omitempty"`
}

// Healthy reports whether nothing needs the user's attention. A host without jevctx needs none.
func (d Diagnosis) Healthy() bool {
	return !slices.Contains([]Grade{d.Installed.Grade, d.Trusted.Grade, d.Firing.Grade, d.Applied.Grade}, Bad)
}

// Diagnose checks the host's files against setup, and reads what its hooks have logged.
func (h *Host) Diagnose(setup Setup) Diagnosis {
	skipped := Check{Grade: Skipped}
	d := Diagnosis{Host: h.Name, Installed: h.checkInstalled(setup), Trusted: skipped, Firing: skipped, Applied: skipped}
	failure, failed := readState[Failure](setup.Store, h.Name, failureFile)
	// The proxy needs no installation.
	sent, proxied := readState[time.Time](setup.Store, h.Name, proxiedFile)
	if proxied {
		d.Applied = Check{Good, "pruned through the proxy at " + sent.Local().Format(time.DateTime)}
	}
	if failed && (strings.HasPrefix(failure.Cause, proxyCause) || d.Installed.Grade != Skipped) {
		d.Failure = &failure
	}
	if d.Installed.Grade == Skipped {
		return d
	}
	d.Trusted = Check{Grade: Good}
	if h.Trust != nil {
		if err := h.Trust(setup); err != nil {
			d.Trusted = Check{Bad, err.Error()}
		}
	}

	turn, fired := readState[activity](setup.Store, h.Name, activityFile)
	switch {
	case turn.FellBack, failed && !failure.Answered && failure.Time.After(turn.Time):
		d.Firing = Check{Bad, "the latest hook failed"}
	case fired:
		d.Firing = Check{Good, "last turn at " + turn.Time.Local().Format(time.DateTime)}
	default:
		d.Firing = Check{Unknown, "no turn has ended; " + h.NextStep}
	}

	counts := fmt.Sprintf("%d of %d shortenings took effect", turn.Edits.Applied, turn.Edits.Asked)
	switch stopped := h.SweepsStopped(setup.Store); {
	case stopped != "":
		d.Applied = Check{Bad, stopped}
	case proxied:
	case !h.Prunes:
		d.Applied.Detail = h.Limit
	case turn.Edits.Asked == 0:
		d.Applied = Check{Unknown, "nothing has needed shortening"}
	case turn.Edits.Applied < turn.Edits.Asked:
		d.Applied = Check{Bad, counts}
	default:
		d.Applied = Check{Good, counts}
	}
	return d
}

func (h *Host) checkInstalled(setup Setup) Check {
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
