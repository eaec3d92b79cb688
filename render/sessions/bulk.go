package sessions

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jevctx/jevctx/branch/ingest"
)

// ImportFile imports one transcript, to the named branch or else to its own.
func (m *Manager) ImportFile(ctx context.Context, file ingest.File, name string) (*Outcome, error) {
	input, err := file.Open()
	var outcome *Outcome
	if err == nil {
		outcome, err = m.Import(ctx, Update{Branch: name, Input: &input})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Label, err)
	}
	return outcome, nil
}

// ImportFiles imports many transcripts, and calls done with each one's index and result, one call at a time.
// Folders are taken side by side. Within one the order holds, so that a session is stored before its forks.
func (m *Manager) ImportFiles(ctx context.Context, files []ingest.File, name string, done func(int, *Outcome, error)) {
	var folders []string
	within := map[string][]int{}
	for i, file := range files {
		folder := filepath.Dir(file.Path)
		if within[folder] == nil {
			folders = append(folders, folder)
		}
		within[folder] = append(within[folder], i)
	}

	const mostWorkers = 4
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), mostWorkers))
	var reporting sync.Mutex
	tidied := time.Now()
	for _, folder := range folders {
		workers.Go(func() error {
			for _, i := range within[folder] {
				outcome, err := m.ImportFile(ctx, files[i], name)
				reporting.Lock()
				if done(i, outcome, err); err == nil {
					outcome.Session.Repo().Close()
				}
				// Other processes have to scan whatever has not been tidied. The caller's last tidy reports any failure.
				if time.Since(tidied) > time.Second {
					_, tidied = m.store.Tidy(), time.Now()
				}
				reporting.Unlock()
			}
			return nil
		})
	}
	_ = workers.Wait()
}
