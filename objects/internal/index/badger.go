package index

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"
	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// A table is a Badger database that is used as one sorted, read-only list of keys and values.
type table struct {
	db   *badger.DB
	txn  *badger.Txn
	keys *badger.Iterator
}

type pair struct{ key, value []byte }

// version is that of every key, since none is ever written again.
const version = 1

var errDamaged = errors.New("damaged index")

func tableOptions(path string) badger.Options {
	return badger.DefaultOptions(path).
		WithLogger(nil).WithMetricsEnabled(false).WithBypassLockGuard(true).
		WithCompression(options.None).WithBlockCacheSize(0).WithBloomFalsePositive(0).
		WithNumCompactors(0).WithDetectConflicts(false).WithChecksumVerificationMode(options.OnBlockRead)
}

// openTable opens a table, if its files still have the [sumTable] that they were written with.
func openTable(path string, checksum uint64) (*table, error) {
	found, err := sumTable(path)
	if err != nil {
		return nil, err
	}
	if found != checksum {
		return nil, errDamaged
	}
	db, err := badger.OpenManaged(tableOptions(path).WithReadOnly(true))
	if err != nil {
		return nil, err
	}
	txn := db.NewTransactionAt(version, false)
	return &table{db, txn, txn.NewIterator(badger.IteratorOptions{})}, nil
}

func (t *table) close() {
	t.keys.Close()
	t.txn.Discard()
	_ = t.db.Close()
}

func (t *table) scan(prefix []byte, visit func(key, value []byte) (more bool)) error {
	for t.keys.Seek(prefix); t.keys.Valid(); t.keys.Next() {
		item := t.keys.Item()
		if !bytes.HasPrefix(item.Key(), prefix) {
			return nil
		}
		more := false
		err := item.Value(func(value []byte) error {
			more = visit(item.Key(), value)
			return nil
		})
		if err != nil || !more {
			return err
		}
	}
	// A sound table would have stopped the loop at its last key.
	return errDamaged
}

// sumTable sums what Badger reads while it opens. It does that on goroutines of its own, where damage would panic
// beyond our reach.
func sumTable(path string) (uint64, error) {
	parts, err := os.ReadDir(path)
	if err != nil {
		return 0, err
	}
	hash := xxh3.New()
	buffer := make([]byte, 32<<10)
	for _, part := range parts {
		if err := copyEnd(hash, filepath.Join(path, part.Name()), buffer); err != nil {
			return 0, err
		}
	}
	return hash.Sum64(), nil
}

// copyEnd writes a file's name, size and end. The end is all of a small file, and a table's last block and block list.
func copyEnd(out io.Writer, path string, buffer []byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, filepath.Base(path), size)
	start := max(0, size-size/32-16<<10)
	_, err = io.CopyBuffer(out, io.NewSectionReader(file, start, size), buffer)
	return err
}

// writeTable writes sorted pairs into an empty folder. They all go in one of Badger's tables, values included.
func writeTable(path string, pairs []pair) error {
	stream := z.NewBuffer(64<<10, "index")
	defer func() { _ = stream.Release() }()
	for _, p := range pairs {
		badger.KVToBuffer(&pb.KV{Key: p.key, Value: p.value, Version: version}, stream)
	}
	tableSize := 3*int64(stream.LenNoPadding()) + 64<<10
	// Badger writes through memory maps, where a full disk is a crash and not an error.
	if err := needRoom(path, tableSize+16<<20); err != nil {
		return err
	}
	settings := tableOptions(path).
		WithBaseTableSize(tableSize).WithMemTableSize(1 << 20).
		WithValueThreshold(logfile.MaxRefValue + 1<<10).WithValueLogFileSize(1 << 20)
	settings.TableSizeMultiplier = 1
	db, err := badger.OpenManaged(settings)
	if err != nil {
		return err
	}
	writer := db.NewStreamWriter()
	err = writer.Prepare()
	if err == nil {
		err = errors.Join(writer.Write(stream), writer.Flush())
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return keepForReading(path)
}

// keepForReading makes a table's files private, and removes the two that only a writer needs. Those are larger than most tables.
func keepForReading(folder string) error {
	written, err := os.ReadDir(folder)
	for _, file := range written {
		path := filepath.Join(folder, file.Name())
		if file.Name() == "DISCARD" || filepath.Ext(path) == ".vlog" {
			err = errors.Join(err, os.Remove(path))
		} else {
			err = errors.Join(err, os.Chmod(path, 0o600))
		}
	}
	return err
}
