package duckdb

import (
	"database/sql"
	"runtime"
	"sync"

	_ "github.com/duckdb/duckdb-go/v2" // The embedded engine is also the parser.

	"github.com/xform/xform/internal/sql/sqlscan"
)

func serialize(statement string) (sqlscan.Tree, error) {
	asked := &question{statement: statement, done: make(chan struct{})}
	questions() <- asked
	if <-asked.done; asked.err != nil {
		return nil, sqlscan.Refuse(0, "DuckDB cannot read the SQL: "+asked.err.Error())
	}
	return sqlscan.ParseTree(asked.tree)
}

// question asks for a statement's tree.
type question struct {
	statement, tree string
	err             error
	done            chan struct{}
}

// mostAtOnce bounds the questions that share a query, which costs as much as parsing a short statement.
const mostAtOnce = 32

var questions = sync.OnceValue(func() chan<- *question {
	waiting := make(chan *question, mostAtOnce)
	for range runtime.GOMAXPROCS(0) {
		go func() {
			for first := range waiting {
				batch := withOthers(first, waiting)
				answer(batch)
				for _, asked := range batch {
					close(asked.done)
				}
			}
		}()
	}
	return waiting
})

func withOthers(first *question, waiting <-chan *question) []*question {
	batch := []*question{first}
	for len(batch) < mostAtOnce {
		select {
		case next := <-waiting:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

// answer keeps one statement's error from the others.
func answer(batch []*question) {
	err := askTogether(batch)
	if err != nil && len(batch) > 1 {
		for i := range batch {
			answer(batch[i : i+1])
		}
	} else {
		batch[0].err = err
	}
}

// serializer asks an empty in-memory database, which never runs the SQL, for trees.
var serializer = sync.OnceValues(func() (*sql.Stmt, error) {
	db, err := sql.Open("duckdb", "?threads=1&autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(runtime.GOMAXPROCS(0))
	return db.Prepare(`select cast(json_serialize_sql(statement, skip_null := true, skip_empty := true) as varchar)
from (select unnest(cast($1 as varchar[])) as statement)`)
})

func askTogether(batch []*question) error {
	prepared, err := serializer()
	if err != nil {
		return err
	}
	statements := make([]string, len(batch))
	for i, asked := range batch {
		statements[i] = asked.statement
	}
	rows, err := prepared.Query(statements)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for i := 0; rows.Next(); i++ {
		if err := rows.Scan(&batch[i].tree); err != nil {
			return err
		}
	}
	return rows.Err()
}
