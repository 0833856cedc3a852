package activity

import (
	"slices"

	activitystream "github.com/xform/xform/activity_stream"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// carried are the columns that pass unchanged through identity resolution.
var carried = sqltext.Const(
	"activity, activity_id, ts, anonymous_customer_id, feature_json, revenue_impact, link, _identity, _transformation")

// build creates the stream from its members' staged rows. With nothing stored
// to compare or renumber, they go straight into the table.
func (p *Pass) build() {
	var stage plan.Block
	for _, m := range p.members {
		stage = append(stage, plan.Unless(m.Succeeded(), m.StageNothing))
	}
	identity := p.identity(p.loaded((*shaping).teaches, "link"), p.loaded((*shaping).receives, "open"))
	if !identity.Links.IsZero() {
		stage = append(stage, p.resolve(identity))
	}
	var aliases sqltext.SQL
	if aliasRows := p.loaded(func(a *shaping) bool { return a.settings.Aliasing }, "alias"); !aliasRows.IsZero() {
		ends, follow := p.followAliases(aliasRows)
		stage, aliases = append(stage, follow), ends
	}
	p.Stage(plan.When(p.isNew, plan.Routine("resolve the links and aliases of all the staged rows", stage)))

	writes := plan.Block{
		p.forgetStream(), plan.Execs("", p.Dialect.CreateTable(p.definition())),
		p.Catalog.Made(p.entry(), activitystream.Columns()),
	}
	for _, group := range p.numberingGroups() {
		for _, rows := range p.firstRows(group, identity, aliases) {
			writes = append(writes, p.apply("Resolve, number and store the first rows.", plan.Insert, rows))
		}
	}
	if !aliases.IsZero() {
		writes = append(writes, p.storeAliases(plan.Insert, aliases))
	}
	p.Write(plan.When(p.isNew, plan.Routine("create the table, and store the first rows resolved and numbered",
		writes, plan.Execs("", p.Dialect.FinishTable(p.definition())))))
}

// firstRows selects a group's rows, resolved and numbered, in the parts in which they are stored. An
// engine that searches by scanning gets the anonymous ones apart, so that a search for those skips all others.
func (p *Pass) firstRows(group []member, identity activitystream.Identity, aliases sqltext.SQL) []sqltext.SQL {
	rows := sqltext.Each("\nunion all\n", group, member.rows)
	linked := activitystream.Unlinked(rows)
	if !identity.Links.IsZero() && slices.ContainsFunc(group, member.receives) {
		linked = identity.Linked(rows)
	}
	constants := activitystream.Constants{}
	if len(group) == 1 {
		constants = group[0].constants()
	}
	if aliases.IsZero() {
		constants["_aliased_from"] = dialect.Cast(p.Dialect, sqltext.Null, sqltype.Text)
	}
	resolved := activitystream.Aliased(linked, carried, aliases)
	mayBeAnonymous := func(m member) bool { return m.has("anonymous_customer_id") }
	if _, scans := p.Dialect.(dialect.Sifter); scans && slices.ContainsFunc(group, mayBeAnonymous) {
		known, anonymous := activitystream.NumberedApart(p.Dialect, resolved, constants)
		return []sqltext.SQL{known, anonymous}
	}
	return []sqltext.SQL{activitystream.Numbered(p.Dialect, resolved, constants)}
}

func (m member) rows() sqltext.SQL {
	return sqltext.Expr("select *, cast({1} as varchar) as _transformation from (\n  {2}\n) as staged",
		sqltext.Text(m.Node.Name), m.Loaded)
}

// constants are the columns that the member's query leaves to xform, and that identity does not fill.
func (m member) constants() activitystream.Constants {
	constants := activitystream.Constants{"_transformation": dialect.Cast(m.Dialect, sqltext.Text(m.Node.Name), sqltype.Text)}
	for _, column := range givenColumns.Pick([]string{"activity", "anonymous_customer_id", "revenue_impact", "link"}) {
		if !m.has(column.Name) {
			constants[column.Name] = m.finished(column)
		}
	}
	return constants
}

// loaded selects the staged rows of one _identity, from the members that can have any.
func (p *Pass) loaded(canHave func(*shaping) bool, identity string) sqltext.SQL {
	return sqltext.Each("\nunion all\n", p.members, func(m member) sqltext.SQL {
		return sqltext.When(canHave(m.shaping), sqltext.Expr(
			"select anonymous_customer_id, ts, customer from (\n  {1}\n) as staged where _identity = {2}", m.Loaded,
			sqltext.Text(identity)))
	})
}

// numberingGroups keeps apart the members that cannot share an activity, since several small sorts beat one large one.
func (p *Pass) numberingGroups() [][]member {
	if slices.ContainsFunc(p.members, func(m member) bool { return m.has("activity") }) {
		return [][]member{p.members}
	}
	return slices.Collect(slices.Chunk(p.members, 1))
}

// forgetStream clears what the bookkeeping knows of an earlier table that someone dropped.
func (p *Pass) forgetStream() plan.Block {
	if len(p.Catalog.Entries(p.table)) == 0 {
		return nil
	}
	holes := sqltext.Holes{
		"relations": p.State.Relations(), "aliases": p.State.Aliases(), "rows": sqltext.Text(string(state.RoleRows)),
		"schema": sqltext.Text(p.table.Schema), "stream": sqltext.Text(p.table.Name),
	}
	return plan.Block{
		plan.Exec{
			SQL: sqltext.New("delete from {relations} where schema_name = {schema} and name = {stream} and role = {rows}", holes),
		},
		plan.Exec{SQL: sqltext.New("delete from {aliases} where stream = {stream}", holes)},
	}
}

func (p *Pass) identity(links, open sqltext.SQL) activitystream.Identity {
	return activitystream.Identity{
		Dialect: p.Dialect, Window: p.Project.IdentityWindow, Links: links, Open: open,
		Owners: p.WorkTable("owners"), Moments: p.WorkTable("moments"),
	}
}

func (p *Pass) findOwners(identity activitystream.Identity) plan.Block {
	return p.Fill(identity.Owners, "Find the customer of each anonymous id that has only one.", identity.OwnersQuery())
}

func (p *Pass) findMoments(identity activitystream.Identity) plan.Block {
	return p.Fill(identity.Moments, "Find who had each shared device at each moment.", identity.MomentsQuery())
}

// resolve reads the links a second time only if a device is shared.
func (p *Pass) resolve(identity activitystream.Identity) plan.Block {
	isShared := p.Flag("has_shared_devices")
	none := p.StandIn(givenColumns.Pick([]string{"anonymous_customer_id", "ts", "customer"}))
	return plan.Block{
		p.findOwners(identity),
		plan.Set{
			Vars:  []sqltext.Var{isShared},
			Query: sqltext.Expr("select true from {1} where customer is null limit 1", identity.Owners),
		},
		plan.If{
			Condition: plan.Is(isShared), Then: p.findMoments(identity),
			Else: plan.Block{plan.Quiet(p.Fill(identity.Moments, "", none))},
		},
	}
}
