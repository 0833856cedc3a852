package postgres

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/pgtree"
	"github.com/xform/xform/internal/sql/sqlscan"
	"github.com/xform/xform/internal/sql/sqltree"
)

// Unsteady implements dialect.Reader.
func (spelling) Unsteady(sql string) *sqltree.Obstacle {
	judge := func(wrapped, _ sqlscan.Tree) *sqltree.Obstacle {
		for kind, node := range wrapped.Fields {
			if what := unsteadyPhrase(kind, node, sql); what != "" {
				return &sqltree.Obstacle{What: what, Offset: node.Offset("location")}
			}
		}
		return nil
	}
	return sqlscan.Unsteady(sql, func(query string) (*sqltree.Obstacle, error) {
		root, err := rootOf(query)
		if err != nil {
			return nil, err
		}
		return sqlscan.FirstUnsteady(root, judge), nil
	})
}

func unsteadyPhrase(kind string, node sqlscan.Tree, sql string) string {
	switch kind {
	case "FuncCall":
		over := node.Node("over")
		// A named window is taken to have an order if the SQL has one anywhere.
		isOrdered := len(node.Nodes("agg_order"))+len(over.Nodes("orderClause")) > 0 ||
			over.Text("name")+over.Text("refname") != "" && strings.Contains(strings.ToLower(sql), "order")
		return steady.Unsteady(pgtree.FunctionName(node), len(node.Nodes("args")), isOrdered)
	case "SQLValueFunction":
		return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(node.Text("op"), "SVFOP_"), "_N"))
	case "RangeTableSample":
		return "a sample"
	case "JsonArrayAgg", "JsonObjectAgg":
		return "an aggregate of JSON"
	case "A_Const":
		if text := node.Node("sval").Text("sval"); sqltree.IsClockLiteral(text) {
			return "'" + text + "'"
		}
	case "ColumnRef":
		if name := sqlscan.Named(pgtree.Names(node, "fields"), 0).Name; slices.Contains(systemColumns, name) {
			return name
		}
	}
	return ""
}

var steady = sqltree.ListFunctions(map[sqltree.Class]string{
	sqltree.OfRow: `
		num_nonnulls num_nulls pg_typeof bool date float4 float8 int2 int4 int8 text

		abs acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ceil ceiling cos cosd cosh cot cotd
		degrees div erf erfc exp factorial floor gcd lcm ln log log10 min_scale mod pi pow power radians round scale
		sign sin sind sinh sqrt tan tand tanh trim_scale trunc width_bucket

		ascii bit_count bit_length btrim char_length character_length chr concat concat_ws convert convert_from
		convert_to decode encode format get_bit get_byte hashtext hashtextextended initcap is_normalized left length
		like_escape lower lpad ltrim md5 normalize octet_length overlay parse_ident position quote_ident
		quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match regexp_replace
		regexp_split_to_array regexp_substr repeat replace reverse right rpad rtrim set_bit set_byte sha224 sha256
		sha384 sha512 similar_to_escape split_part starts_with string_to_array strpos substr substring to_ascii
		to_bin to_char to_hex to_number to_oct translate unistr upper

		age date_add date_bin date_part date_subtract date_trunc extract isfinite justify_days justify_hours
		justify_interval make_date make_interval make_time make_timestamp make_timestamptz overlaps timezone to_date
		to_timestamp

		array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position
		array_positions array_prepend array_remove array_replace array_to_string array_upper cardinality trim_array
		daterange int4range int8range isempty lower_inc lower_inf numrange range_merge tsrange tstzrange upper_inc
		upper_inf family host masklen network

		array_to_json json_array_length json_build_array json_build_object json_extract_path json_extract_path_text
		json_object json_strip_nulls json_typeof jsonb_array_length jsonb_build_array jsonb_build_object
		jsonb_exists jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object jsonb_path_exists
		jsonb_path_match jsonb_path_query_array jsonb_path_query_first jsonb_pretty jsonb_set jsonb_set_lax
		jsonb_strip_nulls jsonb_typeof row_to_json to_json to_jsonb`,
	sqltree.OfGroup: `
		avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp every max min mode
		percentile_cont percentile_disc range_agg range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept
		regr_r2 regr_slope regr_sxx regr_sxy regr_syy stddev stddev_pop stddev_samp sum var_pop var_samp variance

		cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number`,
	sqltree.OfSequence: `any_value array_agg json_agg json_object_agg jsonb_agg jsonb_object_agg string_agg xmlagg`,
	sqltree.ManyRows: `
		generate_series generate_subscripts json_array_elements json_array_elements_text json_each json_each_text
		json_object_keys json_to_record json_to_recordset jsonb_array_elements jsonb_array_elements_text jsonb_each
		jsonb_each_text jsonb_object_keys jsonb_path_query jsonb_to_record jsonb_to_recordset regexp_matches
		regexp_split_to_table string_to_table unnest`,
})
