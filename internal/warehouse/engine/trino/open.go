// Package trino runs SQL on a Trino cluster over Iceberg tables. Those have no
// transactions, temporary tables or locks, so the session makes its own: a
// journal, work tables in the state schema, and a lease.
package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	driver "github.com/trinodb/trino-go-client/trino"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

const (
	connectTimeout = time.Minute
	// attempts at one request take about three seconds in all.
	attempts = 7
	// shortestLease leaves time to renew it.
	shortestLease = time.Second
)

// settings are the parameters of the URL that xform reads, and the client does not.
type settings struct {
	lease         time.Duration
	keepSnapshots time.Duration
}

// Open connects to a target. An exclusive session first finishes any step that a crash cut off.
func Open(ctx context.Context, target model.Target, options engine.Options) (engine.Session, error) {
	s := &session{
		access: options.Access, id: newSessionID(options.Access, time.Now()), opened: ctx,
		catalog: target.Catalog, stateSchema: strings.ToLower(target.StateSchema()),
		workTables: map[sqltext.Table]bool{}, written: map[sqltext.Table]bool{},
	}
	if err := s.connect(ctx, target); err != nil {
		return nil, err
	}
	if options.Access == engine.Exclusive {
		if err := s.takeOver(ctx, options); err != nil {
			s.stuck = err
			_ = s.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *session) takeOver(ctx context.Context, options engine.Options) error {
	var found stored
	err := engine.AwaitLock(ctx, options, lockInterval, func() (err error) {
		found, err = s.acquire(ctx, options.Holder)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.evict(ctx, found); err != nil {
		return err
	}
	if err := s.recover(ctx); err != nil {
		return err
	}
	return s.sweepWorkTables(ctx)
}

const urlAdvice = "write it as https://user:password@host:8443, with any of @ / ? # % in the password percent-encoded"

// readURL says little about a bad URL, because any part of it may be a password or a token.
func readURL(text string) (*driver.Config, settings, error) {
	own := settings{lease: 30 * time.Second, keepSnapshots: 24 * time.Hour}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" ||
		engine.MayMisplacePassword(text) {
		return nil, own, errors.New("the target's url is not a Trino URL: " + urlAdvice)
	}
	query := address.Query()
	if _, hasPassword := address.User.Password(); address.Scheme == "http" && (hasPassword || query.Has("accessToken")) {
		return nil, own, errors.New("the target's url has a password or a token, which needs https")
	}
	for name, setting := range map[string]*time.Duration{"lease": &own.lease, "keep_snapshots": &own.keepSnapshots} {
		if query.Has(name) {
			if *setting, err = time.ParseDuration(query.Get(name)); err != nil || *setting < shortestLease {
				return nil, own, fmt.Errorf("%s in the target's url must be a duration of at least 1s, such as 90s or 12h", name)
			}
		}
	}
	config, err := driver.ParseDSN(text)
	if err != nil {
		return nil, own, errors.New("the target's url has a path or a parameter that Trino's client cannot read")
	}
	return config, own, nil
}

func (s *session) connect(ctx context.Context, target model.Target) error {
	config, own, err := readURL(target.URL.Reveal())
	if err != nil {
		return err
	}
	s.settings, s.catalog = own, strings.ToLower(cmp.Or(target.Catalog, config.Catalog))
	if s.catalog == "" {
		return errors.New("a Trino target needs a catalog")
	}
	s.schema = strings.ToLower(target.Schema)
	config.Catalog, config.Schema, config.TimeZone, config.Source = s.catalog, s.schema, "UTC", sourceOf(s.id)
	// The client would go on for two minutes at a server that is down.
	config.RequestRetryMaxAttempts = cmp.Or(config.RequestRetryMaxAttempts, new(attempts))
	connector, err := driver.NewConnector(config)
	if err != nil {
		return fmt.Errorf("the target's url cannot be used: %w", err)
	}
	s.pool = sql.OpenDB(connector)
	if s.conn, err = s.pool.Conn(ctx); err == nil {
		err = s.greet(ctx)
	}
	if err != nil {
		_ = s.pool.Close()
		address, _ := url.Parse(config.ServerURI)
		return cmp.Or(ctx.Err(), fmt.Errorf("cannot connect to Trino at %s: %w", address.Host, err))
	}
	return nil
}

// greet proves the connection, the credentials and the catalog.
func (s *session) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if s.access == engine.ReadOnly {
		return s.run(ctx, sqltext.Const("describe information_schema.schemata"))
	}
	// Gathering statistics would double the commits of every write.
	return s.run(ctx, sqltext.Expr("set session {1}.collect_extended_statistics_on_write = false", sqltext.Ident(s.catalog)))
}
