package ask

// The values of an outcome's status.
const (
	statusOK       = "ok"
	statusPartial  = "partial"
	statusFailOpen = "fail_open"
)

// An outcome says how far a result rests on Jev.
type outcome struct {
	Status string `json:"status"`
	Judge  string `json:"judge"`
	// Error says why Jev left something unanswered.
	Error string `json:"error,omitempty"`
}

// outcomeOf describes a result for which Jev answered some questions or none, and failed with err or did not.
func outcomeOf(answered bool, err error) outcome {
	switch {
	case err == nil && answered:
		return outcome{Status: statusOK, Judge: ByJev}
	case err == nil:
		return outcome{Status: statusOK, Judge: ByLocal}
	case answered:
		return outcome{statusPartial, ByJev, err.Error()}
	}
	return outcome{statusFailOpen, ByLocal, err.Error()}
}
