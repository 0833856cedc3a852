//go:build !duckdb_use_lib && !duckdb_use_static_lib

// DuckDB makes many small objects for each statement, but gives only its large buffers to the jemalloc that it
// contains. The C library's allocator is far slower at those objects. The forms for arrays call these.
#include <cstddef>
#include <new>

extern "C" {
void *duckdb_je_malloc(std::size_t size);
void duckdb_je_free(void *memory);
}

void *operator new(std::size_t size) {
	if (void *memory = duckdb_je_malloc(size)) {
		return memory;
	}
	throw std::bad_alloc();
}

void *operator new(std::size_t size, const std::nothrow_t &) noexcept { return duckdb_je_malloc(size); }

void operator delete(void *memory) noexcept { duckdb_je_free(memory); }

void operator delete(void *memory, std::size_t) noexcept { duckdb_je_free(memory); }
