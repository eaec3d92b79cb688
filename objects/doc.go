// Package objects stores immutable objects under their hashes, and refs that name them.
//
// An [ID] is the BLAKE3 hash of an object's type and uncompressed bytes, so tuning compression never renames anything.
// Whatever is read is hashed again. A write is a [Batch], which lands whole or not at all. A read goes through a
// [Snapshot], which no later write changes. Any number of processes may share a store, and only writers ever wait.
//
// # An example
//
// A hook has a new message, and moves its branch to a commit that names it:
//
//	snapshot := store.Snapshot()
//	defer snapshot.Close()
//	old, err := snapshot.Ref("branch/fix")
//
//	var batch objects.Batch
//	batch.Put(objects.Message, message)
//	batch.Put(objects.Commit, commit)
//	batch.Expect("branch/fix", old)
//	batch.SetRef("branch/fix", tip)
//	err = store.Write(ctx, &batch)
//
// Say that the store's log has 9,000 bytes, and an index covers the first 8,000. The frames after those are its tail:
//
//	log-00000001   | mark | frame | frame | frame | frame | frame | frame |
//	index-1-16-8000       |-------------------------------|      tail     |
//
// Snapshot reads the tail, and notes that the log ends at 9,000. Ref looks in the tail, and then in the index.
//
// Write compresses the two objects into a frame, takes the write lock, and reads whatever others have appended since.
// If one of them moved the branch, Write returns [ErrConflict], and the hook starts again from a new snapshot.
// Otherwise it appends the frame at 9,000 and syncs once. The objects and the ref are in that one frame, so a crash
// cannot leave a branch without its commit. The old snapshot still ends at 9,000, and does not see them.
//
// Each write makes the tail longer, until [Store.Tidy] puts it in an index. Nothing leaves the log until
// [Store.Repack] copies what is still wanted into log-00000002.
//
// Beneath this package, internal/logfile knows the log's bytes, and internal/index the indexes'.
// docs/store-format.md specifies both.
package objects
