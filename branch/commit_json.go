package branch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/objects"
)

// encodeCommit is [json.Marshal] for a commit, with its decisions last. A sweep's are many, so the cores share them.
func encodeCommit(commit Commit) ([]byte, error) {
	decisions := commit.Changes
	commit.Changes = nil
	rest, err := json.Marshal(&commit)
	if err != nil || len(decisions) == 0 {
		return rest, err
	}
	encoded := make([][]byte, len(decisions))
	errs := make([]error, len(decisions))
	parallel.For(len(decisions), func(i int) { encoded[i], errs[i] = json.Marshal(&decisions[i]) })
	// The first and the last take in what surrounds the list, so that one join makes the whole.
	last := len(encoded) - 1
	encoded[0] = slices.Concat(bytes.TrimSuffix(rest, []byte("}")), []byte(`,"changes":[`), encoded[0])
	encoded[last] = append(encoded[last], "]}"...)
	return bytes.Join(encoded, []byte(",")), errors.Join(errs...)
}

// DecodeCommit is [json.Unmarshal] for a commit. A sweep's decisions hold all the text that they show, and reading
// them by reflection would take most of the time of a log or a load.
func DecodeCommit(data []byte) (*Commit, error) {
	var commit Commit
	changes := gjson.GetBytes(data, "changes")
	if !changes.IsArray() {
		return &commit, json.Unmarshal(data, &commit)
	}
	if !gjson.Valid(changes.Raw) {
		return nil, errors.New("its decisions are not valid JSON")
	}
	rest := slices.Concat(data[:changes.Index], []byte("null"), data[changes.Index+len(changes.Raw):])
	if err := json.Unmarshal(rest, &commit); err != nil {
		return nil, err
	}
	var reader decisionReader
	for _, change := range changes.ForEach {
		commit.Changes = append(commit.Changes, reader.decision(change))
	}
	return &commit, reader.err
}

// A decisionReader keeps the first error that it meets.
type decisionReader struct{ err error }

func (r *decisionReader) decision(object gjson.Result) (d Decision) {
	for name, value := range object.ForEach {
		switch name.Str {
		case "id":
			d.ID = r.id(value)
		case "call_id":
			d.CallID = value.Str
		case "nth":
			d.Nth = int(value.Int())
		case "action":
			d.Action = Action(value.Str)
		case "cause":
			d.Cause = Cause(value.Str)
		case "reason":
			d.Reason = value.Str
		case "shown":
			d.Shown = value.Str
		case "tokens":
			d.Tokens = int(value.Int())
		case "kept":
			for _, lines := range value.ForEach {
				d.Kept = append(d.Kept, LineRange{First: int(lines.Get("first").Int()), Last: int(lines.Get("last").Int())})
			}
		case "needs":
			r.err = cmp.Or(r.err, json.Unmarshal([]byte(value.Raw), &d.Needs))
		case "verdict":
			d.Verdict = r.id(value)
		}
	}
	return d
}

func (r *decisionReader) id(value gjson.Result) (id objects.ID) {
	r.err = cmp.Or(r.err, id.UnmarshalText([]byte(value.Str)))
	return id
}
