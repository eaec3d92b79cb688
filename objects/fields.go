package objects

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

func appendSum(data []byte) []byte { return le.AppendUint64(data, xxh3.Hash(data)) }

func cutSum(data []byte) ([]byte, bool) {
	n := len(data) - sumSize
	if n < 0 || le.Uint64(data[n:]) != xxh3.Hash(data[:n]) {
		return nil, false
	}
	return data[:n:n], true
}

// appendValue writes the length plus one, which leaves zero for nil.
func appendValue(data, value []byte) []byte {
	if value == nil {
		return append(data, 0)
	}
	return append(binary.AppendUvarint(data, uint64(len(value))+1), value...)
}

// maxNumber is past any size or offset, and small enough to add without overflow.
const maxNumber = 1 << 48

// A decoder reads fields until one does not fit, and zeros from then on.
type decoder struct {
	data   []byte
	failed bool
}

func (d *decoder) more() bool { return len(d.data) > 0 && !d.failed }

func (d *decoder) number() int64 {
	value, n := binary.Uvarint(d.data)
	if n <= 0 || value > maxNumber {
		d.failed = true
		return 0
	}
	d.data = d.data[n:]
	return int64(value)
}

func (d *decoder) fixed(n int) []byte {
	if n > len(d.data) {
		d.failed = true
		return make([]byte, n)
	}
	field := d.data[:n:n]
	d.data = d.data[n:]
	return field
}

func (d *decoder) id() ID { return ID(d.fixed(len(ID{}))) }

func (d *decoder) value() []byte {
	n := d.number() - 1
	if n > int64(len(d.data)) {
		d.failed = true
	}
	if n < 0 || d.failed {
		return nil
	}
	return d.fixed(int(n))
}
