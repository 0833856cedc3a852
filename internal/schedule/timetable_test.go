package schedule

import (
	"slices"
	"testing"

	"github.com/xform/xform/internal/model"
)

func TestTestsAreNotScheduled(t *testing.T) {
	entries, err := Timetable(&model.Project{
		Scheduling: model.Scheduling{Reconcile: "0 3 * * *"},
		Nodes: []*model.Node{
			{Name: "orders", Kind: model.KindTable, Schedule: "0 * * * *"},
			{Name: "orders_add_up", Kind: model.KindTest, Schedule: "0 * * * *"},
			{Name: "ids_are_unique", Kind: model.KindTest, Schedule: "5 * * * *"},
		},
	})
	if err != nil || len(entries) != 2 || !slices.Equal(entries[0].Nodes, []string{"orders"}) {
		t.Errorf("got %v, %v; want orders and the reconciliation", entries, err)
	}
}
