package sessions

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/objects/task"
)

// ImportFile imports one transcript, to the named branch or else to its own.
func (m *Manager) ImportFile(ctx context.Context, file ingest.File, name string) (*Outcome, error) {
	input, err := file.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Label, err)
	}
	outcome, err := m.Import(ctx, Update{Branch: name, Input: &input})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Label, err)
	}
	return outcome, nil
}

// ImportFiles imports many transcripts, and calls done with each one's index and result, one call at a time.
// Folders are taken side by side. Within one the order holds, so that a session is stored before its forks.
func (m *Manager) ImportFiles(ctx context.Context, files []ingest.File, name string, done func(int, *Outcome, error)) {
	var reporting sync.Mutex
	tidied := time.Now()
	report := func(index int, outcome *Outcome, err error) {
		reporting.Lock()
		defer reporting.Unlock()
		done(index, outcome, err)
		if err == nil {
			outcome.Session.Repo().Close()
		}
		// Other processes have to scan whatever has not been tidied. The caller's last tidy reports any failure.
		if time.Since(tidied) > time.Second {
			_ = m.store.Tidy()
			tidied = time.Now()
		}
	}

	const mostWorkers = 4
	var workers task.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), mostWorkers))
	for _, indexes := range byFolder(files) {
		workers.Go(func() {
			for _, index := range indexes {
				outcome, err := m.ImportFile(ctx, files[index], name)
				report(index, outcome, err)
			}
		})
	}
	workers.Wait()
}

// byFolder groups the indexes of files by their folders, and keeps the order of both.
func byFolder(files []ingest.File) (groups [][]int) {
	groupOf := map[string]int{}
	for index, file := range files {
		folder := filepath.Dir(file.Path)
		if _, known := groupOf[folder]; !known {
			groupOf[folder] = len(groups)
			groups = append(groups, nil)
		}
		group := groupOf[folder]
		groups[group] = append(groups[group], index)
	}
	return groups
}
