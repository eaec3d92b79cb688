package logs

// seconds reads a duration such as "(12ms)".
func seconds(field []byte) (float64, bool) {
	for len(field) > 0 && endsCell[field[0]] {
		field = field[1:]
	}
	for len(field) > 0 && endsCell[field[len(field)-1]] {
		field = field[:len(field)-1]
	}
	if lastByte(field) != 's' {
		return 0, false
	}
	return quantity(field)
}

// quantity reads a number with an optional unit, so that 2s is more than 900ms.
func quantity(cell []byte) (number float64, ok bool) {
	scale := 1.0
	i := 0
	if cell[0] == '-' {
		scale = -1
		i++
	}
	if !isDigit(byteAt(cell, i)) {
		return 0, false
	}
	const longestNumber = 30
	inFraction := false
	for ; i < min(len(cell), longestNumber); i++ {
		if cell[i] == '.' && !inFraction {
			inFraction = true
			continue
		}
		if !isDigit(cell[i]) {
			break
		}
		number = 10*number + float64(cell[i]-'0')
		if inFraction {
			scale /= 10
		}
	}
	number *= scale
	switch string(cell[i:]) {
	case "", "%", "s", "B", "m", "x":
		return number, true
	case "ns":
		return number / 1e9, true
	case "us", "µs":
		return number / 1e6, true
	case "ms":
		return number / 1e3, true
	case "k", "K", "kB", "KB", "Ki", "KiB":
		return number * 1e3, true
	case "M", "MB", "Mi", "MiB":
		return number * 1e6, true
	case "G", "GB", "Gi", "GiB":
		return number * 1e9, true
	}
	return 0, false
}
