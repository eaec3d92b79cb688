package redact

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/objects/bom"
)

const (
	// widestRow bounds the search for the ends of a table's header.
	widestRow = 2000
	// spaces is the separator of columns that are aligned by eye.
	spaces = "  "
)

// A table is what a header says about the rows below it.
type table struct {
	separator string
	width     int
	// secretColumns holds the indexes of the columns to mask.
	secretColumns []int
	// sure is false where the header may be a line of code. Only cells that look like passwords are masked then.
	sure bool
}

// maskTable masks the columns with secret names, if the name at start is in a table's header.
func (s *scanner) maskTable(start int) {
	if start < s.searched.table {
		return
	}
	text := s.text
	line := Span{lineStart(text, start, widestRow), until(text, start, newline)}
	s.searched.table = line.End
	s.maskInsert(line)
	for _, separator := range [...]string{"|", "│", "\t", ",", ";", spaces} {
		header := rowCells(text, line, separator)
		if mayBePair(line.in(text), separator) {
			s.maskPair(header, start)
		}
		columns := secretColumns(text, header)
		if len(columns) == 0 || continuesTable(text, line.Start, separator, len(header)) {
			continue
		}
		next := skip(text, line.End, newline)
		isUnderlined := isRuler(upTo(text[next:], newline))
		isCapitals := !hasAny(line.in(text), lower)
		// Code is aligned with spaces too, and lists its arguments with commas.
		mayBeCode := separator == spaces || strings.Contains(line.in(text), ", ") || header[len(header)-1].empty()
		s.maskRows(next, table{separator, len(header), columns, isUnderlined || isCapitals || !mayBeCode})
		return
	}
}

// continuesTable reports whether the line at start has a row of the same width above it.
// It is no header then, although in a table of names and values it looks like one.
func continuesTable(text string, start int, separator string, width int) bool {
	if start == 0 {
		return false
	}
	above := Span{lineStart(text, start-1, widestRow-1), start - 1}
	return !isRuler(text[above.Start:start]) && len(rowCells(text, above, separator)) == width
}

// mayBePair reports whether a line with this separator can be taken for a name and its value, and not for code.
func mayBePair(line, separator string) bool {
	if separator == "," {
		return !strings.Contains(line, " ")
	}
	return separator != spaces && separator != ";"
}

// maskPair masks the value in a row that holds only the name at start and one word.
func (s *scanner) maskPair(row []Span, start int) {
	row = slices.DeleteFunc(slices.Clone(row), Span.empty)
	if len(row) != 2 || row[0].Start != start || !Sensitive(row[0].in(s.text)) {
		return
	}
	if value := row[1].in(s.text); !strings.ContainsAny(value, " ()") && !isKeyword(value) && !isPlaceholder(value) {
		s.mask(row[1])
	}
}

// maskRows masks the secret columns of the rows that start at i.
func (s *scanner) maskRows(i int, t table) {
	text := s.text
	for i < len(text) {
		line := Span{i, until(text, i, newline)}
		if !isRuler(line.in(text)) {
			row := rowCells(text, line, t.separator)
			isRow := len(row) >= t.width || t.sure && len(row) >= 2
			if !isRow {
				return
			}
			s.maskCells(row, t)
		}
		s.searched.table = line.End
		i = skip(text, line.End, newline)
	}
}

func (s *scanner) maskCells(row []Span, t table) {
	// An empty or a split cell shifts the others, so any that may be the secret goes.
	missing := max(0, t.width-len(row))
	extra := max(0, len(row)-t.width)
	for _, column := range t.secretColumns {
		for n := max(0, column-missing); n <= column+extra && n < len(row); n++ {
			cell := row[n].in(s.text)
			if t.sure && !isKeyword(strings.ToLower(cell)) || looksLikePassword(cell) {
				s.mask(row[n])
			}
		}
	}
}

// maskInsert masks the secret columns of an SQL INSERT whose names are on this line.
func (s *scanner) maskInsert(line Span) {
	text := s.text
	statement := line.in(text)
	open := strings.IndexByte(statement, '(')
	closed := strings.IndexByte(statement, ')')
	if open < 0 || closed < open || !strings.Contains(strings.ToUpper(statement), "INSERT INTO") {
		return
	}
	names := Span{line.Start + open + 1, line.Start + closed}
	columns := secretColumns(text, cells(text, names, ","))
	if len(columns) == 0 {
		return
	}
	var column, depth int
	for i := names.End + 1; i < len(text) && text[i] != ';'; i++ {
		switch c := text[i]; {
		case c == '\'' && depth > 0:
			literal := quotedValue(text, i)
			if slices.Contains(columns, column) {
				s.mask(literal)
			}
			i = max(i, literal.End)
		case c == '(':
			depth++
		case c == ')':
			depth--
			if depth == 0 {
				column = 0
			}
		case c == ',' && depth == 1:
			column++
		case depth <= 0 && !is(c, blank|newline|digit) && !atOneOf(text, i, "VALUESvalues,→"):
			return // Between the rows stand only VALUES, commas and a viewer's line numbers.
		}
		s.searched.table = max(s.searched.table, i)
	}
}

// secretColumns returns the indexes of the cells that name a secret, if all of the cells are names.
func secretColumns(text string, header []Span) []int {
	var columns []int
	named := 0
	for i, cell := range header {
		name := cell.in(text)
		if !isColumnName(name) {
			return nil
		}
		if name != "" {
			named++
		}
		isSecret := Sensitive(strings.TrimSuffix(name, "_hash"))
		if isSecret && !strings.EqualFold(name, "auth") && !strings.Contains(name, ".") {
			columns = append(columns, i)
		}
	}
	if named < 2 {
		return nil
	}
	return columns
}

func isColumnName(cell string) bool {
	isShort := len(cell) <= 40 && strings.Count(cell, " ") <= 3
	return isShort && !at(cell, 0, digit) && !strings.ContainsAny(cell, "=(){}[]<>:,;|'\t")
}

// rowCells is [cells] for a line that a viewer may have numbered.
func rowCells(text string, line Span, separator string) []Span {
	line.Start = line.End - len(withoutLineNumber(line.in(text)))
	return cells(text, line, separator)
}

// cells splits a line at a separator outside double quotes, and trims each cell's spaces and quotes.
func cells(text string, line Span, separator string) []Span {
	var row []Span
	add := func(start, end int) {
		cell := strings.TrimLeft(text[start:end], " \"`*"+bom.Mark)
		start = end - len(cell)
		cell = strings.TrimRight(cell, " \"`\r")
		if cell != "" || separator != spaces {
			row = append(row, Span{start, start + len(cell)})
		}
	}
	start := line.Start
	quoted := false
	for i := start; i < line.End; i++ {
		switch {
		case quoted:
			quoted = text[i] != '"'
		case text[i] == '"':
			// A doubled quote stands for one, and the string goes on.
			quoted = i == start || text[i-1] == '"'
		case strings.HasPrefix(text[i:line.End], separator):
			add(start, i)
			start = i + len(separator)
			i = start - 1
		}
	}
	add(start, line.End)
	return row
}

// isRuler recognises a line that only draws a table.
func isRuler(line string) bool {
	line = withoutLineNumber(line)
	return containsAny(line, "--", "──", "==") && strings.Trim(line, "-+=|: \t\r\n─│┼├┤┌┐└┘┬┴") == ""
}
