package target_test

import (
	"fmt"
	"testing"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

var zoned = sqltype.Type{Kind: sqltype.KindZoned}

// samples are values in their one spelling.
var samples = []struct {
	text string
	t    sqltype.Type
}{
	{"it's \\ \"?\" $1 $$ %s;\n😀", sqltype.Text},
	{"", sqltype.Text},
	{"-7", sqltype.Integer},
	{"9007199254740993", sqltype.BigInt},
	{"3", sqltype.Double},
	{"-0.1", sqltype.Double},
	{"12345678.25", sqltype.Double},
	{"0.00025", sqltype.Double},
	{"1234567890123456", sqltype.Double},
	{"1e+21", sqltype.Double},
	{"1.5e-07", sqltype.Double},
	{"NaN", sqltype.Double},
	{"-Infinity", sqltype.Double},
	{"12.50", sqltype.Decimal(12, 2)},
	{"-0.05", sqltype.Decimal(2, 2)},
	{"12345678901234567890.12", sqltype.Decimal(38, 2)},
	{"100", sqltype.Decimal(5, 0)},
	{"true", sqltype.Boolean},
	{"false", sqltype.Boolean},
	{"2024-02-29", sqltype.Date},
	{"2024-02-29 10:00:00", sqltype.Timestamp},
	{"1969-12-31 23:59:50.12", sqltype.Timestamp},
	{"9999-12-31 23:59:59.999999", sqltype.Timestamp},
}

func TestValuesHaveOneSpelling(t *testing.T) {
	eachWarehouse(t, func(_ *testing.T, w *warehouse) {
		for _, sample := range samples {
			value := w.literal(sample.text, sample.t)
			object := w.JSONObject([]dialect.Field{{Name: `a/"b".~'`, Value: value, Type: sample.t}})
			w.expectValue(sqltext.Expr("{1}, {2}, {3}, {4}", value,
				w.Convert(value, sample.t, sqltype.Text),
				w.JSONField(object, `a/"b".~'`, sample.t),
				w.Convert(w.literal("NULL", sample.t), sample.t, sqltype.Text),
			), fmt.Sprintf("%s|%[1]s|%[1]s|NULL", sample.text))
		}
		w.expectValue(w.Convert(sqltext.Text(`{"c": 9007199254740993, "bb": [1.50, "<"]}`), sqltype.Text, sqltype.JSON),
			`{"bb":[1.5,"<"],"c":9007199254740993}`)
		w.expect("select array[1, null], array['a b', 'c,\"'], array[array[true], array[false]]",
			`[1,null]|["a b","c,\""]|[[true],[false]]`)
		w.expect("select cast('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' as uuid) -- the end",
			"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
	})
}

func TestConvert(t *testing.T) {
	eachWarehouse(t, func(t *testing.T, w *warehouse) {
		for _, c := range []struct {
			text     string
			from, to sqltype.Type
			want     string
		}{
			{"2024-03-01 01:00:00.000001+09:00", zoned, sqltype.Timestamp, "2024-02-29 16:00:00.000001"},
			{"2024-03-01 01:00:00+09:00", zoned, zoned, "2024-02-29 16:00:00"},
			{"2024-03-01 01:00:00+09:00", zoned, sqltype.Date, "2024-02-29"},
			{"2024-03-01 01:00:00+09:00", zoned, sqltype.Text, "2024-02-29 16:00:00"},
			{"2024-03-01T10:00:00+02:00", sqltype.Text, sqltype.Timestamp, "2024-03-01 08:00:00"},
			{"2024-03-01T10:00:00.5Z", sqltype.Text, sqltype.Timestamp, "2024-03-01 10:00:00.5"},
			{"2024-03-01", sqltype.Text, sqltype.Timestamp, "2024-03-01 00:00:00"},
			{"2024-03-01", sqltype.Date, sqltype.Timestamp, "2024-03-01 00:00:00"},
			{"2024-03-01 23:59:59", sqltype.Timestamp, sqltype.Date, "2024-03-01"},
			{" 12 ", sqltype.Text, sqltype.BigInt, "12"},
			{"2024-03-01T00:00:00", sqltype.Text, sqltype.Date, "2024-03-01"},
			{"Yes", sqltype.Text, sqltype.Boolean, "true"},
			{"n", sqltype.Text, sqltype.Boolean, "false"},
			{"12.345", sqltype.Text, sqltype.Decimal(6, 2), "12.35"},
			{"true", sqltype.Boolean, sqltype.Double, "1"},
			{"2.5", sqltype.Double, sqltype.Boolean, "true"},
			{"7", sqltype.Integer, sqltype.JSON, "7"},
			{`{"a": 1}`, sqltype.Text, sqltype.JSON, `{"a":1}`},
		} {
			w.expectValue(w.Convert(w.literal(c.text, c.from), c.from, c.to), c.want)
		}
		w.expectValue(w.Convert(sqltext.Int(5), sqltype.Type{}, sqltype.Text), "5")
		if err := w.Exec(t.Context(),
			"select "+w.Convert(sqltext.Text("1.5"), sqltype.Text, sqltype.BigInt).String()); err == nil {
			t.Error("the text 1.5 became a bigint")
		}
	})
}

func TestExpressions(t *testing.T) {
	eachWarehouse(t, func(_ *testing.T, w *warehouse) {
		early, late := w.literal("1970-01-01 00:00:00", sqltype.Timestamp),
			w.literal("2024-03-01 00:00:00.000001", sqltype.Timestamp)
		never := w.literal("NULL", sqltype.Timestamp)
		w.expectValue(w.Microseconds(early, late), "1709251200000001")
		w.expectValue(w.Microseconds(late, early), "-1709251200000001")
		w.expectValue(w.AddMicroseconds(early, sqltext.Int(int64(1709251200000001))), "2024-03-01 00:00:00.000001")
		w.expectValue(w.AddMicroseconds(late, sqltext.Const("1 - 3")), "2024-02-29 23:59:59.999999")
		w.expectValue(w.Greatest(never, w.Greatest(early, late)), "2024-03-01 00:00:00.000001")
		w.expectValue(w.Least(w.Least(early, late), never), "1970-01-01 00:00:00")
		w.expectValue(w.MD5(sqltext.Text("é")), "66ddcd97cfdeabb2f6fb8a999b4bc76f")
		w.expect(sqltext.Expr("select v from (values ('é'), ('a'), ('B'), ('_')) as t (v) order by {1}",
			w.Bytewise(sqltext.Const("v"))).String(), "B;_;a;é")

		for _, sample := range samples {
			value, null := w.literal(sample.text, sample.t), w.literal("NULL", sample.t)
			if sample.text != "NaN" {
				w.expectValue(sqltext.Expr("{1}, {2}, not {3}", w.SameKey(value, value, sample.t), w.SameKey(null, null, sample.t),
					w.SameKey(value, null, sample.t)), "true|true|true")
			}
		}
		document := w.Comparable(w.literal(`{"a":1}`, sqltype.JSON), sqltype.JSON)
		w.expectValue(sqltext.Expr("{1} = {1}", document), "true")
	})
}

func TestJSONObjects(t *testing.T) {
	eachWarehouse(t, func(_ *testing.T, w *warehouse) {
		field := func(name, text string, t sqltype.Type) dialect.Field {
			return dialect.Field{Name: name, Value: w.literal(text, t), Type: t}
		}
		object := w.JSONObject([]dialect.Field{
			field("bool", "true", sqltype.Boolean), field("date", "2024-03-01", sqltype.Date),
			field("decimal", "12.50", sqltype.Decimal(6, 2)), field("double", "2", sqltype.Double),
			field("json", `{"a":[1]}`, sqltype.JSON), field("null", "NULL", sqltype.Text), field("text", "1\n\"\\", sqltype.Text),
			field("time", "2024-03-01 10:00:00.5", sqltype.Timestamp), field("zoned", "2024-03-01 10:00:00+01:00", zoned),
		})
		w.expectValue(object, `{"bool":true,"date":"2024-03-01","decimal":12.5,"double":2,"json":{"a":[1]},"null":null,`+
			`"text":"1\n\"\\","time":"2024-03-01 10:00:00.5","zoned":"2024-03-01 09:00:00"}`)
		w.expectValue(w.JSONField(object, "json", sqltype.JSON), `{"a":[1]}`)
		w.expectValue(sqltext.Expr("{1}, {2}, {3}", w.JSONField(object, "null", sqltype.JSON),
			w.JSONField(object, "null", sqltype.Text), w.JSONField(object, "absent", sqltype.BigInt)), "NULL|NULL|NULL")
		w.expectValue(w.JSONObject(nil), "{}")
		texts := []dialect.Field{field("a", "1", sqltype.Text), field("b", "NULL", sqltype.Text), field("c", `{"}`, sqltype.Text)}
		w.expectValue(w.JSONObject(texts), `{"a":"1","b":null,"c":"{\"}"}`)

		var many []dialect.Field
		for i := range 300 {
			many = append(many, field(fmt.Sprint(i), fmt.Sprint(i), sqltype.Integer))
		}
		w.expectValue(w.JSONField(w.JSONObject(many), "299", sqltype.Integer), "299")
	})
}
