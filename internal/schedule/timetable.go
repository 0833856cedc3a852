package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/model"
)

// Reconciliation is the name of the entry that reconciles.
const Reconciliation = "reconcile"

// Entry is the nodes that share an expression, or the reconciliation.
type Entry struct {
	// Name is Reconciliation, or else the expression.
	Name  string
	Cron  Cron
	Nodes []string
}

// Timetable lists a project's entries, with the reconciliation last. Tests are in none, as no run takes them.
func Timetable(project *model.Project) ([]Entry, error) {
	var entries []Entry
	for _, node := range project.Nodes {
		if node.Schedule == "" || node.Kind == model.KindTest {
			continue
		}
		cron, err := Parse(node.Schedule)
		if err != nil {
			return nil, fmt.Errorf("the schedule of %s: %w", node.Name, err)
		}
		name := cron.String()
		i := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Name == name })
		if i < 0 {
			i, entries = len(entries), append(entries, Entry{Name: name, Cron: cron})
		}
		entries[i].Nodes = append(entries[i].Nodes, node.Name)
	}
	cron, err := Parse(project.Scheduling.Reconcile)
	if err != nil {
		return nil, fmt.Errorf("reconcile_schedule: %w", err)
	}
	return append(entries, Entry{Name: Reconciliation, Cron: cron}), nil
}

// Summary says in a few words what an entry runs.
func (e Entry) Summary() string {
	if e.Name == Reconciliation {
		return "reconciliation"
	}
	return Abridged(e.Nodes)
}

// Abridged lists the first few of some names.
func Abridged(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
