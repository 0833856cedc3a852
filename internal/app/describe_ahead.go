package app

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// queriesAsBuilt lists, in run order, the queries that planning will most likely describe just as they are written.
func queriesAsBuilt(nodes []*model.Node, selected func(string) bool, snapshot state.Snapshot) (queries []sqltext.SQL) {
	for _, node := range nodes {
		if node.Transformation != nil && node.Update() != model.SyncOnce && selected(node.Name) &&
			snapshot.Nodes[node.Name].Fingerprint == node.Fingerprint {
			queries = append(queries, sqltext.User(node.Transformation.Query.Snippet))
		}
	}
	return queries
}

// describeAhead has the engine describe some queries while the planner works.
// Until stop returns, the session may be used only through the returned warehouse.
func describeAhead(plain step.Warehouse, queries []sqltext.SQL) (ahead step.Warehouse, stop func()) {
	var session sync.Mutex
	ahead = plain
	ahead.Query = inTurn(&session, plain.Query)
	ahead.Dependants = inTurn(&session, plain.Dependants)
	describe := inTurn(&session, plain.Describe)

	described := map[string]func() (sqltype.Columns, error){}
	for _, query := range queries {
		described[query.String()] = sync.OnceValues(func() (sqltype.Columns, error) { return describe(query) })
	}
	ahead.Describe = func(query sqltext.SQL) (sqltype.Columns, error) {
		if await := described[query.String()]; await != nil {
			// An error is asked for anew, as it may point into the file of another query with the same text.
			if columns, err := await(); err == nil {
				return slices.Clone(columns), nil
			}
		}
		return describe(query)
	}

	var asking sync.WaitGroup
	ahead.QueryAhead = func(query sqltext.SQL) func() ([][]sqltype.Value, error) {
		await := sync.OnceValues(func() ([][]sqltype.Value, error) { return ahead.Query(query) })
		asking.Go(func() { _, _ = await() })
		return await
	}
	var stopped atomic.Bool
	asking.Go(func() {
		for i := 0; i < len(queries) && !stopped.Load(); i++ {
			_, _ = described[queries[i].String()]()
		}
	})
	return ahead, func() {
		stopped.Store(true)
		asking.Wait()
	}
}

func inTurn[Question, Answer any](turn *sync.Mutex, ask func(Question) (Answer, error)) func(Question) (Answer, error) {
	return func(question Question) (Answer, error) {
		turn.Lock()
		defer turn.Unlock()
		return ask(question)
	}
}
