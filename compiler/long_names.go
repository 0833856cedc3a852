package compiler

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect"
)

// refuseCutNames finds the names of a query's columns that its engine would shorten without a word.
func (b *builder) refuseCutNames(text diag.Snippet, query dialect.Query) {
	limit := b.dialect.Limits().IdentifierBytes
	if limit == 0 {
		return
	}
	tokens, _ := b.dialect.Tokens(text.Text)
	for i, token := range tokens {
		name, quoted := strings.CutPrefix(token.Text, `"`)
		if quoted {
			name = strings.ReplaceAll(strings.TrimSuffix(name, `"`), `""`, `"`)
		}
		if len(name) <= limit || !quoted && !bareName().MatchString(name) {
			continue
		}
		cut := strings.ToValidUTF8(name[:limit], "")
		isShown := slices.ContainsFunc(query.Columns, func(column string) bool { return strings.EqualFold(column, cut) })
		if isShown || query.MoreColumns && i > 0 && tokens[i-1].Is("as") {
			b.refusef(text.PositionAt(token.Offset),
				"the column name %s is longer than %s's limit of %d bytes, and would become %s",
				name, b.dialect.Name(), limit, cut).WithHint("give it a shorter name with AS")
		}
	}
}

var bareName = lazy.Regexp(`^[\pL_][\pL\pN_$]*$`)
