package compiler

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/sqlscan"
)

// tokens cuts SQL into the texts that decide its result.
func tokens(sql string) []string {
	texts := scan(sql)
	folded := slices.Clone(texts)
	for i, text := range texts {
		before, after := "", ""
		if i > 0 {
			before = texts[i-1]
		}
		if i+1 < len(texts) {
			after = texts[i+1]
		}
		if lower := strings.ToLower(text); lower != text && caseless(strings.ToLower(before), lower, after) {
			folded[i] = lower
		}
	}
	return folded
}

// caseless reports whether a word's letter case cannot reach a result. That of a
// name can, on DuckDB: as a column's name, a struct's key or a path into JSON.
// The list is xform's own so that a newer scanner changes no fingerprint.
func caseless(before, word, after string) bool {
	if notInName().MatchString(word) || before == "." || before == "as" || after == ":" || after == ":=" || after == "=>" {
		return false
	}
	return after == "(" || slices.Contains(keywords, word) ||
		word == "by" && slices.Contains([]string{"group", "order", "partition"}, before) ||
		word == "partition" && strings.EqualFold(after, "by")
}

var keywords = strings.Fields(`all and any as asc between case cross desc distinct else end except false
	from full group having ilike in inner intersect is join left like limit not null offset on or order
	outer right select then true union using when where window with`)

func scan(sql string) []string {
	scanned, err := sqlscan.Tokens(sql)
	if err != nil {
		return []string{sql}
	}
	texts := make([]string, len(scanned))
	for i, token := range scanned {
		texts[i] = token.Text
	}
	return texts
}
