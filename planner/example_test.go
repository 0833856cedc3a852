package planner_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/xform/xform/compiler"
	"github.com/xform/xform/planner"
)

// This compiles a project for PostgreSQL, plans it, and looks for a var's value in each node's SQL.
func Example() {
	project, err := compiler.Compile("testdata/shop", compiler.Options{
		Dialect: "postgres",
		Vars:    map[string]string{"raw": "replica"},
	})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := planner.Offline(context.Background(), project)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(project.Name(), "on", project.Dialect())
	for _, node := range plan.Nodes() {
		sql, _ := plan.SQL(node)
		fmt.Println(node, "reads replica.orders:", strings.Contains(sql, "from replica.orders"))
	}
	// Output:
	// shop on postgres
	// completed_order reads replica.orders: true
	// buyers reads replica.orders: false
}
