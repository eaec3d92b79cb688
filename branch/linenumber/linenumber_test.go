package linenumber

import "testing"

func TestParse(t *testing.T) {
	for line, want := range map[string]Prefix{
		"  12→code": {Number: 12, Digits: 2, Separator: Arrow, Size: 7},
		"7\t\tcode": {Number: 7, Digits: 1, Separator: '\t', Size: 2},
		"007| code": {Number: 7, Digits: 3, Separator: '|', Size: 4},
		"12:30 pm":  {Number: 12, Digits: 2, Separator: ':', Size: 3},
		" 40\n":     {Number: 40, Digits: 2, Size: 3},
		"12 apples": {},
		"12\xe2":    {},
		"→":         {},
		"":          {},
	} {
		got, found := Parse(line)
		ofBytes, _ := Parse([]byte(line))
		if got != want || ofBytes != want || found != (want != Prefix{}) {
			t.Errorf("%q: got %+v, %v", line, got, found)
		}
	}
}
