// Package field encodes the numbers, values and checksums that the store's files are made of.
package field

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// SumSize is the length of a checksum.
const SumSize = 8

// MaxNumber is past any size or offset, and small enough to add without overflow.
const MaxNumber = 1 << 48

// Sum returns the checksum of data.
func Sum(data []byte) []byte { return binary.LittleEndian.AppendUint64(nil, xxh3.Hash(data)) }

// AppendSum ends data with its checksum.
func AppendSum(data []byte) []byte { return append(data, Sum(data)...) }

// CutSum returns data without its checksum, and whether that was right.
func CutSum(data []byte) ([]byte, bool) {
	n := len(data) - SumSize
	if n < 0 || binary.LittleEndian.Uint64(data[n:]) != xxh3.Hash(data[:n]) {
		return nil, false
	}
	return data[:n:n], true
}

// AppendNumber adds a number that is not negative.
func AppendNumber(data []byte, number int64) []byte {
	return binary.AppendUvarint(data, uint64(number))
}

// AppendValue adds a value after its length plus one, which leaves zero to stand for nil.
func AppendValue(data, value []byte) []byte {
	if value == nil {
		return AppendNumber(data, 0)
	}
	data = AppendNumber(data, int64(len(value))+1)
	return append(data, value...)
}

// A Decoder reads fields until one does not fit. From then on Failed is set, and what it returns means nothing.
type Decoder struct {
	Rest   []byte
	Failed bool
}

// Checked returns a decoder of data that ends in a checksum. It has already failed if that is wrong.
func Checked(data []byte) Decoder {
	rest, ok := CutSum(data)
	return Decoder{Rest: rest, Failed: !ok}
}

// More reports whether there is another field to read.
func (d *Decoder) More() bool { return len(d.Rest) > 0 && !d.Failed }

// Number reads what [AppendNumber] wrote.
func (d *Decoder) Number() int64 {
	value, n := binary.Uvarint(d.Rest)
	if n <= 0 || value > MaxNumber {
		d.Failed = true
		return 0
	}
	d.Rest = d.Rest[n:]
	return int64(value)
}

// Bytes reads n bytes.
func (d *Decoder) Bytes(n int) []byte {
	if n > len(d.Rest) {
		d.Failed = true
		return make([]byte, n)
	}
	taken := d.Rest[:n:n]
	d.Rest = d.Rest[n:]
	return taken
}

// Value reads what [AppendValue] wrote.
func (d *Decoder) Value() []byte {
	n := d.Number() - 1
	if n > int64(len(d.Rest)) {
		d.Failed = true
	}
	if n < 0 || d.Failed {
		return nil
	}
	return d.Bytes(int(n))
}
