package duckdb

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"sync"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/xform/xform/internal/project/model"
)

// instance is a running DuckDB and its session's connection.
type instance struct {
	connector *driver.Connector
	conn      *driver.Conn
	// priming is the work of prime, if that was called.
	priming *sync.WaitGroup
}

// newInstance uses every processor if threads is 0.
func newInstance(ctx context.Context, threads int) (instance, error) {
	settings := url.Values{
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
	}
	if threads > 0 {
		settings.Set("threads", strconv.Itoa(threads))
	}
	connector, err := driver.NewConnector("?"+settings.Encode(), nil)
	if err != nil {
		return instance{}, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return instance{}, errors.Join(err, connector.Close())
	}
	return instance{connector, conn.(*driver.Conn), &sync.WaitGroup{}}, nil
}

// prime takes the first look at the catalog, which has DuckDB define its own views, while the session opens its file.
func (i instance) prime(ctx context.Context) {
	conn, err := i.connector.Connect(ctx)
	if err != nil {
		return
	}
	i.priming.Go(func() {
		_, _ = conn.(*driver.Conn).ExecContext(ctx, "select count(*) from duckdb_columns()", nil)
		_ = conn.Close()
	})
}

func (i instance) close() error {
	i.priming.Wait()
	return errors.Join(i.conn.Close(), i.connector.Close())
}

// warmed holds, by their number of threads, the instances that Warm has begun and no session has taken.
var warmed sync.Map

// Warm starts, in the background, the instance that the target's next session will take. It touches no file.
func Warm(ctx context.Context, target model.Target) {
	start := sync.OnceValues(func() (instance, error) {
		ctx := context.WithoutCancel(ctx)
		started, err := newInstance(ctx, target.Threads)
		if err == nil {
			started.prime(ctx)
		}
		return started, err
	})
	if _, isWaiting := warmed.LoadOrStore(target.Threads, start); !isWaiting {
		go func() { _, _ = start() }()
	}
}

func takeInstance(ctx context.Context, threads int) (instance, error) {
	if start, isWaiting := warmed.LoadAndDelete(threads); isWaiting {
		return start.(func() (instance, error))()
	}
	return newInstance(ctx, threads)
}
