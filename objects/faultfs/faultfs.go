// Package faultfs is a file system that fails on cue, for tests of the store and of what is built on it.
package faultfs

import (
	"io/fs"
	"sync/atomic"
	"syscall"

	"github.com/jevctx/jevctx/objects/internal/files"
)

// A System is the real file system, but for one failure. Its syncs do nothing, which keeps tests quick.
type System struct {
	files.OS
	// FailAt numbers the step that fails, from 1. The steps are writes, truncations, syncs and renames.
	FailAt int64
	// Reads makes the reads the steps instead.
	Reads bool
	// Broken makes every later step fail too, but for writes.
	Broken bool
	// OnFailure, if set, runs as the step fails.
	OnFailure func()

	steps atomic.Int64
}

// Failed reports whether the step that fails has been reached.
func (s *System) Failed() bool { return s.steps.Load() >= s.FailAt }

func (s *System) step(op, path string) error {
	if s.Reads != (op == "read") {
		return nil
	}
	step := s.steps.Add(1)
	if step == s.FailAt && s.OnFailure != nil {
		s.OnFailure()
	}
	stillBroken := s.Broken && step > s.FailAt && op != "write"
	if step == s.FailAt || stillBroken {
		return &fs.PathError{Op: op, Path: path, Err: syscall.EIO}
	}
	return nil
}

// Open opens a file whose calls are steps.
func (s *System) Open(path string, flag int) (files.File, error) {
	opened, err := s.OS.Open(path, flag)
	if err != nil {
		return nil, err
	}
	return file{opened, s}, nil
}

// Rename is a step.
func (s *System) Rename(from, to string) error {
	if err := s.step("rename", from); err != nil {
		return err
	}
	return s.OS.Rename(from, to)
}

// SyncFolder is a step.
func (s *System) SyncFolder(path string) error { return s.step("sync", path) }

type file struct {
	files.File
	system *System
}

// ReadAt reads half of the data as it fails.
func (f file) ReadAt(data []byte, offset int64) (int, error) {
	if err := f.system.step("read", f.Name()); err != nil {
		n, _ := f.File.ReadAt(data[:len(data)/2], offset)
		return n, err
	}
	return f.File.ReadAt(data, offset)
}

// WriteAt writes half of the data as it fails.
func (f file) WriteAt(data []byte, offset int64) (int, error) {
	if err := f.system.step("write", f.Name()); err != nil {
		n, _ := f.File.WriteAt(data[:len(data)/2], offset)
		return n, err
	}
	return f.File.WriteAt(data, offset)
}

func (f file) Truncate(size int64) error {
	if err := f.system.step("truncate", f.Name()); err != nil {
		return err
	}
	return f.File.Truncate(size)
}

func (f file) Sync() error { return f.system.step("sync", f.Name()) }
