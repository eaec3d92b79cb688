package sessions

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

func TestEveryMethodOfALongLivedManagerReadsTheUsersSettings(t *testing.T) {
	manager := New(objects.Memory(), Options{ReloadSettings: true})
	markersAfter(t, manager, 8)
	for name, value := range map[string]string{"buffer": "2", "jev-url": "http://127.0.0.1:9"} {
		if err := settings.SetUser(name, value); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = settings.SetUser(name, "") }()
	}
	current, err := manager.Current("s")
	if err != nil || current.Settings.Buffer != 2 {
		t.Fatalf("got %+v, %v", current, err)
	}
	if _, endpoint, err := manager.PreviewJev(current.Session, current.Settings, false); endpoint != "http://127.0.0.1:9" {
		t.Errorf("Jev would be asked at %q; error %v", endpoint, err)
	}
}

func TestWaitingForJevTakesNoTurnToPlan(t *testing.T) {
	asked, release := make(chan struct{}), make(chan struct{})
	arrived := sync.OnceFunc(func() { close(asked) })
	jev := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived()
		<-release
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer jev.Close()
	flags := map[string]string{"judge": "jev", "jev-url": jev.URL}
	manager := New(objects.Memory(), Options{Layers: settings.Layers{Flags: flags}})
	var pruning sync.WaitGroup
	pruning.Go(func() {
		defer arrived()
		if pruned, _ := manager.Prune(t.Context(), Request{Branch: "s", Body: reading(t, 20), Recall: true}); len(pruned.Warnings) == 0 {
			t.Error("Jev was not asked")
		}
	})
	<-asked
	if len(manager.planning) > 0 {
		t.Error("a turn to plan is held while Jev is asked")
	}
	close(release)
	pruning.Wait()
}

func TestAWaitForATurnToPlanEndsWithItsContext(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	for range cap(manager.planning) {
		manager.planning <- struct{}{}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	pruned, err := manager.Prune(ctx, Request{Branch: "s", Body: reading(t, 20)})
	if err != nil || !errors.Is(pruned.Failure, context.Canceled) {
		t.Errorf("got %v and %v", err, pruned.Failure)
	}
}
