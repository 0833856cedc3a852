//go:build !duckdb_use_lib && !duckdb_use_static_lib

package main

// This import has Go build the C++ file of the same name.

import "C"
