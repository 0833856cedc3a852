package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xform/xform/internal/project/model"
)

// Pooled starts PgBouncer in transaction mode before a PostgreSQL target, with a single
// connection to the server that every client must share, and returns the target through it.
func Pooled(t testing.TB, target model.Target) model.Target {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			Missing(t, "PgBouncer")
		}
	}
	server, err := pgconn.ParseConfig(target.URL.Reveal())
	requirePostgres(t, err)
	dir, err := ownFolder()
	requirePostgres(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	database := fmt.Sprintf("host=%s port=%d dbname=%s user=%s", server.Host, server.Port, server.Database, server.User)
	if server.Password != "" {
		database += " password='" + server.Password + "'"
	}
	settings := fmt.Sprintf("[databases]\npooled = %s\n[pgbouncer]\nunix_socket_dir = %s\nauth_type = any\n"+
		"pool_mode = transaction\ndefault_pool_size = 1\n", database, dir)
	requirePostgres(t, os.WriteFile(filepath.Join(dir, "ini"), []byte(settings), 0o644))
	pooler := (&cluster{dir: dir}).command(program, "--quiet", "ini")
	requirePostgres(t, pooler.Start())
	t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	// The socket's file appears before the pooler listens on it.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if probe, err := (&net.Dialer{}).DialContext(t.Context(), "unix", filepath.Join(dir, ".s.PGSQL.6432")); err == nil {
			_ = probe.Close()
			break
		}
	}
	target.URL = model.NewSecret("postgres://any@/pooled?port=6432&host=" + dir)
	return target
}
