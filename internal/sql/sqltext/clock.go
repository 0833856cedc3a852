package sqltext

import (
	"strings"

	"github.com/xform/xform/internal/sql/sqltype"
)

// Now is the run's clock.
var Now = Var{Name: "now", Kind: sqltype.KindTimestamp}

// ClockMark stands for Now in a user's SQL. Every dialect reads it, as a timestamp that is not steady.
const ClockMark = "timestamp /*{{ now }}*/ 'now'"

// UsesClock reports whether a user's SQL reads the run's clock.
func UsesClock(sql string) bool { return strings.Contains(sql, ClockMark) }
