package sessions

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/settings"
)

func TestRenewalsKeepThePlannerWaitingAndCountInTheLedger(t *testing.T) {
	const size, interval = 40_000, 270 * time.Second
	const read, write = 0.1, 1.25
	for name, c := range map[string]struct {
		renewals int
		// rest is the time from the last renewal to the next request.
		rest      time.Duration
		warm      bool
		wantSaved float64
	}{
		"needless":  {renewals: 1, rest: 10 * time.Second, warm: true},
		"needed":    {renewals: 2, rest: 4 * time.Minute, warm: true, wantSaved: (write - read) * size},
		"outlasted": {renewals: 2, rest: 6 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			manager := New(objects.Memory(), Options{})
			usage := func(cached, written int) []byte {
				return fmt.Appendf(nil, `{"input_tokens":0,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d}`, cached, written)
			}
			send := func(reads int, usage []byte) (prepared *Prepared, swept bool) {
				request := Request{Body: reading(t, reads), Branch: "s", Source: branch.Source{Host: "api"}, Recall: true}
				prepared, err := manager.Prepare(t.Context(), request)
				if err != nil {
					t.Fatal(err)
				}
				swept = bytes.Contains(slices.Concat(prepared.Start, prepared.Rest), []byte("[jevctx hid"))
				if err := errors.Join(prepared.Note(t.Context(), Reply{Answered: true, Usage: usage}), prepared.Save(t.Context())); err != nil {
					t.Fatal(err)
				}
				return prepared, swept
			}
			last, _ := send(5, usage(0, size))
			for range c.renewals {
				time.Sleep(interval)
				if err := last.NoteRenewal(t.Context(), time.Now(), usage(size, 0)); err != nil {
					t.Fatal(err)
				}
			}
			time.Sleep(c.rest)
			next := usage(0, size)
			if c.warm {
				next = usage(size, 1000)
			}
			if _, swept := send(6, next); swept == c.warm {
				t.Errorf("%s: swept is %v", name, swept)
			}

			repo := manager.newRepo()
			defer repo.Close()
			session, err := repo.Open("s")
			if err != nil {
				t.Fatal(err)
			}
			entries, _ := gain.Ledger(session, settings.Settings{})
			var spent, saved, net float64
			for _, entry := range entries {
				cost, saving := entry.RenewalBills()
				without, with := entry.Bills()
				spent += cost
				saved += saving
				net += without - with
			}
			if math.Abs(spent-float64(c.renewals)*read*size) > 1 || math.Abs(saved-c.wantSaved) > 1 {
				t.Errorf("%s: renewals cost %.0f and saved %.0f", name, spent, saved)
			}
			if c.warm && math.Abs(net-(saved-spent)) > 1 {
				t.Errorf("%s: the net saving is %.0f", name, net)
			}
		})
	}
}
