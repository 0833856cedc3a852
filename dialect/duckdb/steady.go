package duckdb

import (
	"errors"
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/sqlscan"
	"github.com/xform/xform/internal/sql/sqltree"
)

// errIsExpression spares the parser a text that it would slowly refuse as a SELECT.
var errIsExpression = errors.New("an expression")

// Unsteady implements dialect.Reader.
func (spelling) Unsteady(sql string) *sqltree.Obstacle {
	return sqlscan.Unsteady(sql, func(query string) (*sqltree.Obstacle, error) {
		if recentReadings.Contains(sqlscan.Enclosed(query)) {
			return nil, errIsExpression
		}
		r, err := read(query)
		if err != nil {
			return nil, err
		}
		return r.unsteady, nil
	})
}

func judgeSteadiness(node, parent sqlscan.Tree) *sqltree.Obstacle {
	if what := unsteadyPhrase(node, parent); what != "" {
		return &sqltree.Obstacle{What: what, Offset: unsteadyOffset(node)}
	}
	return nil
}

func unsteadyOffset(node sqlscan.Tree) int {
	if from := node.Node("from_table"); from != nil {
		return offsetOf(from)
	}
	return offsetOf(node)
}

func unsteadyPhrase(node, parent sqlscan.Tree) string {
	path, table := node.Texts("column_names"), node.Text("table_name")
	// The text of a typed literal has no offset, so its cast speaks for it.
	literal := node.Node("literal")
	if node.Text("class") == "CAST" {
		literal = node.Node("child", "literal")
	}
	switch kind := node.Text("type"); {
	case node.Node("sample") != nil:
		return "a sample"
	case kind == "SHOW_REF", node.Node("at_clause") != nil:
		return "a read of the catalog or of history"
	case kind == "BASE_TABLE" && strings.ContainsAny(table, "./"):
		return "the file " + table
	case kind == "JOIN" && node.Text("ref_type") == "POSITIONAL":
		return "a positional join"
	case kind == "TABLE_FUNCTION":
		return unsteadyTable(node)
	case literal.Text("kind") == "STRING" && sqltree.IsClockLiteral(literal.Text("text")) && offsetOf(node) > 0:
		return "'" + literal.Text("text") + "'"
	case len(path) == 1 && slices.Contains(bareFunctions, strings.ToLower(path[0])),
		len(path) > 0 && strings.EqualFold(path[len(path)-1], "rowid"):
		return strings.ToLower(path[len(path)-1])
	// The call of a table function has no offset, so its table speaks for it.
	case node.Text("function_name") != "" && parent.Text("type") != "TABLE_FUNCTION":
		isOrdered := len(node.Node("order_bys").Nodes("orders"))+len(node.Nodes("orders"))+len(node.Nodes("arg_orders")) > 0
		return steady.Unsteady(functionName(node), len(arguments(node)), isOrdered)
	}
	return ""
}

func unsteadyTable(node sqlscan.Tree) string {
	name := functionName(node.Node("function"))
	if steady[name] != sqltree.ManyRows && name != "range" && name != "generate_series" {
		return name + "()"
	}
	return ""
}

var steady = sqltree.ListFunctions(map[sqltree.Class]string{
	sqltree.OfRow: `
		+ - * / // % ** ^ & | ~ << >> @ || !__postfix ~~ !~~ ~~* !~~* ~~~ ^@ && @> <@ <-> <=> ->> = != < <= > >=
		if ifnull nullif coalesce greatest least switch typeof cast_to_type error hash row

		abs acos acosh add asin asinh atan atan2 atanh binom bit_count cbrt ceil ceiling cos cosh cot degrees divide
		even exp factorial fdiv floor fmod gamma gcd greatest_common_divisor isfinite isinf isnan lcm
		least_common_multiple lgamma ln log log10 log2 mod multiply nextafter pi pow power radians round round_even
		roundbankers sign signbit sin sinh sqrt subtract tan tanh trunc xor equi_width_bins

		ascii bar base64 bin bit_length bit_position bitstring char_length character_length chr concat concat_ws
		contains damerau_levenshtein decode editdist3 encode ends_with format format_bytes formatreadabledecimalsize
		formatreadablesize from_base64 from_binary from_hex get_bit hamming hex ilike_escape instr jaccard
		jaro_similarity jaro_winkler_similarity lcase left left_grapheme len length length_grapheme levenshtein
		like_escape lower lpad ltrim md5 md5_number md5_number_lower md5_number_upper mismatches nfc_normalize
		not_ilike_escape not_like_escape octet_length ord overlay parse_dirname parse_dirpath parse_filename
		parse_formatted_bytes parse_path position prefix printf regexp_escape regexp_extract regexp_extract_all
		regexp_full_match regexp_matches regexp_replace regexp_split_to_array repeat replace reverse right
		right_grapheme rpad rtrim set_bit sha1 sha256 split split_part starts_with str_split str_split_regex
		string_split string_split_regex string_to_array strip_accents strlen strpos substr substring
		substring_grapheme suffix to_base to_base64 to_binary to_hex translate trim ucase unbin unhex unicode upper
		url_decode url_encode uuid_extract_timestamp uuid_extract_version

		age century date date_add date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc day
		dayname dayofmonth dayofweek dayofyear days_in_month decade epoch epoch_ms epoch_ns epoch_us era hour isodow
		isoyear julian last_day make_date make_time make_timestamp make_timestamp_ms make_timestamp_ns
		make_timestamptz microsecond millennium millisecond minute month monthname nanosecond normalized_interval
		quarter second strftime strptime time_bucket timezone timezone_hour timezone_minute to_centuries to_days
		to_decades to_hours to_microseconds to_millennia to_milliseconds to_minutes to_months to_quarters to_seconds
		to_timestamp to_weeks to_years try_strptime week weekday weekofyear year yearweek

		apply filter reduce flatten generate_series range grade_up cardinality element_at
		array_append array_apply array_cat array_concat array_contains array_cosine_distance array_cosine_similarity
		array_cross_product array_distance array_distinct array_dot_product array_extract array_filter array_grade_up
		array_has array_has_all array_has_any array_indexof array_inner_product array_intersect array_length
		array_pop_back array_pop_front array_position array_prepend array_push_back array_push_front array_reduce
		array_resize array_reverse array_reverse_sort array_select array_slice array_sort array_to_string
		array_transform array_unique array_value array_where array_zip array_aggr array_aggregate aggregate
		list_aggr list_aggregate list_any_value list_append list_apply list_avg list_bit_and list_bit_or list_bit_xor
		list_bool_and list_bool_or list_cat list_concat list_contains list_cosine_distance list_cosine_similarity
		list_count list_distance list_distinct list_dot_product list_element list_entropy list_extract list_filter
		list_first list_grade_up list_has list_has_all list_has_any list_histogram list_indexof list_inner_product
		list_intersect list_kurtosis list_last list_mad list_max list_median list_min list_mode list_pack
		list_position list_prepend list_product list_reduce list_resize list_reverse list_reverse_sort list_select
		list_sem list_skewness list_slice list_sort list_stddev_pop list_stddev_samp list_string_agg list_sum
		list_transform list_unique list_value list_var_pop list_var_samp list_where list_zip
		map map_concat map_contains map_contains_entry map_contains_value map_entries map_extract map_extract_value
		map_from_entries map_keys map_values struct_concat struct_contains struct_extract struct_extract_at
		struct_has struct_indexof struct_insert struct_keys struct_pack struct_position struct_update struct_values
		union_extract union_tag union_value enum_code enum_first enum_last enum_range

		array_to_json from_json from_json_strict json json_array json_array_length json_contains json_deep_merge
		json_exists json_extract json_extract_path json_extract_path_text json_extract_string json_insert json_keys
		json_merge_patch json_normalize json_object json_pretty json_quote json_remove json_replace json_set
		json_strip_nulls json_structure json_transform json_transform_strict json_type json_valid json_value
		row_to_json to_json`,
	sqltree.OfGroup: `
		approx_count_distinct arg_max arg_max_null arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax
		argmin avg bit_and bit_or bit_xor bool_and bool_or corr count count_if count_star countif covar_pop
		covar_samp entropy favg fsum geomean geometric_mean histogram histogram_exact kahan_sum kurtosis
		kurtosis_pop mad max max_by mean median min min_by mode product quantile quantile_cont quantile_disc
		percentile_cont percentile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx
		regr_sxy regr_syy sem skewness stddev stddev_pop stddev_samp sum sumkahan var_pop var_samp variance wavg
		weighted_avg

		cume_dist dense_rank fill first_value lag last_value lead nth_value ntile percent_rank rank rank_dense
		row_number`,
	sqltree.OfSequence: `
		any_value arbitrary array_agg first group_concat json_group_array json_group_object last list listagg
		string_agg`,
	sqltree.ManyRows: `generate_subscripts json_each json_tree regexp_split_to_table unlist unnest`,
})
