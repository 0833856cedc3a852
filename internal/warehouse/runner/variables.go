package runner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

type variables map[sqltext.Var]sqltype.Value

func (vars variables) isSet(v sqltext.Var) bool {
	value := vars[v]
	switch {
	case v.Kind == sqltype.KindBoolean:
		return value.Bool()
	case v.Type().IsNumber():
		number, err := strconv.ParseFloat(value.Text, 64)
		return err == nil && number > 0
	}
	return value.Valid
}

func (vars variables) object(members plan.Object) sqltype.Value {
	values := map[string]string{}
	for _, v := range members {
		if value := vars[v]; value.Valid {
			values[v.Name] = value.Text
		}
	}
	text, _ := json.Marshal(values) // Texts always marshal.
	return sqltype.TextValue(string(text))
}

func (r *run) value(operand plan.Operand) sqltype.Value {
	switch o := operand.(type) {
	case plan.Constant:
		return sqltype.Value(o)
	case plan.Copy:
		return r.vars[sqltext.Var(o)]
	case plan.Object:
		return r.vars.object(o)
	case plan.Clock:
		return sqltype.TimeValue(time.Now())
	case plan.Condition:
		return sqltype.BoolValue(r.holds(o))
	}
	panic(fmt.Sprintf("runner: unknown operand %T", operand))
}

func (r *run) holds(condition plan.Condition) bool {
	switch c := condition.(type) {
	case plan.Is:
		return r.vars.isSet(sqltext.Var(c))
	case plan.Equals:
		return r.vars[c.Var] == sqltype.TextValue(c.Text)
	case plan.Not:
		return !r.holds(c.Condition)
	case plan.All:
		return !slices.ContainsFunc(c, func(part plan.Condition) bool { return !r.holds(part) })
	case plan.Any:
		return slices.ContainsFunc(c, r.holds)
	case plan.Selected:
		return r.input.Selected == nil || r.input.Selected(string(c))
	}
	panic(fmt.Sprintf("runner: unknown condition %T", condition))
}
