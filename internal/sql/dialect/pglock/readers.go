package pglock

import (
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/sqltext"
)

// A statement that needs a relation to itself makes every new reader queue behind it while it waits. It therefore
// waits only for a moment, lets go of all that its commit has locked, and tries again when the readers have gone.
const (
	// Moment is the lock_timeout of one try.
	Moment = "100ms"
	// VacuumMoment replaces it when only a vacuum is in the way, which gives way after deadlock_timeout.
	VacuumMoment = "2s"
	// ReadersHint is the way on when the wait has ended.
	ReadersHint = "run again when that transaction has ended, or allow a longer lock timeout"
)

var exclusive = lazy.Regexp(
	`^\s*(?:do\s|create or replace rule\s|(?:alter|drop)\s+(?:table|view|index)\s+(?:if exists\s+)?")`)

// MayExclude reports whether a generated statement may need a durable relation to itself.
func MayExclude(statement string) bool { return exclusive().MatchString(statement) }

// Readers is a query of one row about the other sessions that hold a relation which a statement
// names: a text that describes them, a text that changes when one of their transactions ends,
// and whether all are vacuums. Each is NULL if there are none.
func Readers(statement sqltext.Fragment) sqltext.SQL {
	return sqltext.New(`
		select string_agg(distinct nspname || '.' || relname || ' (' || concat_ws(', ', activity.usename,
				nullif(activity.application_name, ''), 'server process ' || locks.pid) || ')', ' and '),
			min(locks.virtualtransaction), bool_and(locks.mode = 'ShareUpdateExclusiveLock')
		from pg_locks as locks
		join pg_class on pg_class.oid = locks.relation
		join pg_namespace on pg_namespace.oid = relnamespace
		left join pg_stat_get_activity(null) as processes on processes.pid = locks.pid
		cross join lateral (select pg_get_userbyid(processes.usesysid), processes.application_name)
			as activity (usename, application_name)
		where locks.granted and locks.pid is distinct from pg_backend_pid()
			and locks.database = (select oid from pg_database where datname = current_database())
			and strpos({statement}, format('"%s"."%s"', replace(nspname, '"', '""'), replace(relname, '"', '""'))) > 0`,
		sqltext.Holes{"statement": statement})
}
