package redact

import (
	"slices"
	"strings"
)

// widestRow bounds the search for the ends of a table's header.
const widestRow = 2000

// inTable masks the columns with secret names, if the name at start is in a table's header.
func (s *scanner) inTable(start int) {
	text := s.text
	if start < s.tableChecked {
		return
	}
	from := max(0, start-widestRow)
	from += strings.LastIndexByte(text[from:start], '\n') + 1
	end := until(text, start, newline)
	s.tableChecked = end
	s.inserted(from, end)
	for _, separator := range [...]string{"|", "│", "\t", ",", ";", "  "} {
		header := cells(text, end-len(withoutLineNumber(text[from:end])), end, separator)
		columns := secretColumns(text, header)
		if separator != "  " && separator != ";" && (separator != "," || !strings.Contains(text[from:end], " ")) {
			s.pair(header, start)
		}
		// A table of names and values has rows that look like a header, below its real one.
		above := max(0, from-widestRow)
		above += strings.LastIndexByte(text[above:max(above, from-1)], '\n') + 1
		if len(columns) == 0 || from > 0 && !isRuler(text[above:from]) && len(rowCells(text, above, from-1, separator)) == len(header) {
			continue
		}
		// Code is aligned with spaces too, and lists its arguments with commas.
		next := skip(text, end, newline)
		sure := isRuler(text[next:until(text, next, newline)]) || kindsIn(text[from:end])&lower == 0 ||
			separator != "  " && !strings.Contains(text[from:end], ", ") && header[len(header)-1].End > header[len(header)-1].Start
		s.rows(next, separator, len(header), columns, sure)
		return
	}
}

// pair masks the value in a row that holds only the name at start and one word.
func (s *scanner) pair(row []Span, start int) {
	row = slices.DeleteFunc(slices.Clone(row), func(cell Span) bool { return cell.Start == cell.End })
	if len(row) == 2 && row[0].Start == start && Sensitive(s.text[start:row[0].End]) {
		cell := s.text[row[1].Start:row[1].End]
		s.addIf(!strings.ContainsAny(cell, " ()") && !isKeyword(cell) && !isPlaceholder(cell), row[1])
	}
}

// rows masks some columns of the rows that start at i. Unless it is sure of the table, only cells that look like passwords go.
func (s *scanner) rows(i int, separator string, width int, columns []int, sure bool) {
	text := s.text
	for i < len(text) {
		end := until(text, i, newline)
		if !isRuler(text[i:end]) {
			row := rowCells(text, i, end, separator)
			if len(row) < width && (len(row) < 2 || !sure) {
				return
			}
			for _, column := range columns {
				// An empty or a split cell shifts the others, so any that may be the secret goes.
				for n := max(0, column-max(0, width-len(row))); n <= column+max(0, len(row)-width) && n < len(row); n++ {
					if cell := text[row[n].Start:row[n].End]; sure && !isKeyword(strings.ToLower(cell)) && cell != "NULL" || looksLikePassword(cell) {
						s.add(row[n])
					}
				}
			}
		}
		s.tableChecked, i = end, skip(text, end, newline)
	}
}

// inserted masks the secret columns of an SQL INSERT whose names are on the line text[from:end].
func (s *scanner) inserted(from, end int) {
	text := s.text
	insert := strings.Index(strings.ToUpper(text[from:end]), "INSERT INTO")
	open, closed := from+strings.IndexByte(text[from:end], '('), from+strings.IndexByte(text[from:end], ')')
	if insert < 0 || open < from || closed < open {
		return
	}
	columns := secretColumns(text, cells(text, open+1, closed, ","))
	column, depth := 0, 0
	for i := closed + 1; i < len(text) && text[i] != ';' && len(columns) > 0; i++ {
		switch c := text[i]; {
		case c == '\'' && depth > 0:
			literal := quotedValue(text, i)
			if slices.Contains(columns, column) {
				s.add(literal)
			}
			i = max(i, literal.End)
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				column = 0
			}
		case c == ',' && depth == 1:
			column++
		case depth <= 0 && !is(c, blank|newline|digit) && strings.IndexByte("VALUESvalues,→", text[i]) < 0:
			return
		}
		s.tableChecked = max(s.tableChecked, i)
	}
}

// secretColumns returns the indexes of the cells that name a secret, if all of them are names.
func secretColumns(text string, header []Span) (columns []int) {
	named := 0
	for i, cell := range header {
		name := text[cell.Start:cell.End]
		if len(name) > 40 || strings.ContainsAny(name, "=(){}[]<>:,;|'\t") || strings.Count(name, " ") > 3 || at(name, 0, digit) {
			return nil
		}
		if name != "" {
			named++
		}
		if level := sensitivityOf(strings.TrimSuffix(name, "_hash")); level >= token && !strings.EqualFold(name, "auth") && !strings.Contains(name, ".") {
			columns = append(columns, i)
		}
	}
	if named < 2 {
		return nil
	}
	return columns
}

func rowCells(text string, start, end int, separator string) []Span {
	return cells(text, end-len(withoutLineNumber(text[start:end])), end, separator)
}

// cells splits text[start:end] at a separator outside double quotes, and trims each cell's spaces and quotes.
func cells(text string, start, end int, separator string) []Span {
	var row []Span
	add := func(from, to int) {
		cell := strings.TrimLeft(text[from:to], " \"`*\ufeff")
		from, cell = to-len(cell), strings.TrimRight(cell, " \"`\r")
		if cell != "" || separator != "  " {
			row = append(row, Span{from, from + len(cell)})
		}
	}
	quoted := false
	for i := start; i < end; i++ {
		if text[i] == '"' && (quoted || i == start || text[i-1] == '"') {
			quoted = !quoted
		} else if !quoted && strings.HasPrefix(text[i:end], separator) {
			add(start, i)
			i += len(separator) - 1
			start = i + 1
		}
	}
	add(start, end)
	return row
}

// isRuler recognises a line that only draws a table.
func isRuler(line string) bool {
	line = withoutLineNumber(line)
	return containsAny(line, "--", "──", "==") && strings.Trim(line, "-+=|: \t\r\n─│┼├┤┌┐└┘┬┴") == ""
}
