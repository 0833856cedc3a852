package landing_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/xform/xform/internal/clitest"
	"github.com/xform/xform/internal/model"
	"github.com/xform/xform/internal/testkit"
)

// Run these with: go test ./internal/landing -run NONE -bench . -benchtime 1x

const (
	benchRows    = 2_000_000
	ordersSource = "kind: source\nfiles: orders.csv\ncolumns: " + ordersColumns
	// ordersColumns is both YAML and a DuckDB struct.
	ordersColumns = "{id: 'bigint', customer: 'text', ordered_at: 'timestamp', day: 'date', " +
		"status: 'text', amount: 'decimal(12,2)', quantity: 'integer', paid: 'boolean'}"
	plainTable = "create table plain (id bigint, customer text, ordered_at timestamp, day date, " +
		"status text, amount decimal(12,2), quantity integer, paid boolean)"
)

// BenchmarkLandInDuckDB compares a run with the engine's own reading of the file.
func BenchmarkLandInDuckDB(b *testing.B) {
	for b.Loop() {
		p := ordersProject(b, testkit.DuckDB.NewTarget(b), benchRows, "")
		plain := measure(b, xformIn(p, "query", "--write",
			"create table plain as select * from read_csv('orders.csv', header = true, auto_detect = false, columns = "+ordersColumns+")"))
		landed := measure(b, xformIn(p, "run"))
		report(b, landed, plain, 4)
		b.ReportMetric(landed.cpu.Seconds()/plain.cpu.Seconds(), "cpu-ratio")
	}
}

// BenchmarkLandInPostgres compares a run with a plain COPY.
func BenchmarkLandInPostgres(b *testing.B) {
	for b.Loop() {
		target := testkit.Postgres.NewTarget(b)
		p := ordersProject(b, target, benchRows, "")
		copying := exec.Command(testkit.PostgresProgram(b, "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", target.URL.Reveal(),
			"-c", plainTable, "-c", `\copy plain from 'orders.csv' csv header`)
		copying.Dir = p.Dir
		plain := measure(b, copying)
		report(b, measure(b, xformIn(p, "run")), plain, 5)
	}
}

// BenchmarkLandTenTimesAsMuch compares the peak memory for two sizes of file.
func BenchmarkLandTenTimesAsMuch(b *testing.B) {
	for b.Loop() {
		peak := func(rows int) float64 {
			return measure(b, xformIn(ordersProject(b, testkit.DuckDB.NewTarget(b), rows, "    memory_limit: 256MB\n"), "run")).megabytes
		}
		small, large := peak(benchRows), peak(10*benchRows)
		b.ReportMetric(small, "MB-small")
		b.ReportMetric(large, "MB-large")
		if large > 1.5*small {
			b.Errorf("memory grew from %.0f MB to %.0f MB", small, large)
		}
	}
}

func ordersProject(b *testing.B, target model.Target, rows int, targetSettings string) *clitest.Project {
	p := clitest.New(b, b.TempDir(), target, targetSettings)
	p.Write("transformations/orders.yaml", ordersSource)
	file, err := os.Create(filepath.Join(p.Dir, "orders.csv"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	statuses := []string{"placed", "shipped", "completed", "returned"}
	fmt.Fprintln(out, "id,customer,ordered_at,day,status,amount,quantity,paid")
	for id := range rows {
		at := time.Unix(1_700_000_000+random.Int64N(30_000_000), 0).UTC().Format(time.DateTime)
		fmt.Fprintf(out, "%d,customer%d@example.com,%s,%.10s,%s,%d.%02d,%d,%t\n", id, random.IntN(200_000), at, at,
			statuses[random.IntN(len(statuses))], random.IntN(900), random.IntN(100), random.IntN(9), random.IntN(2) == 0)
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return p
}

func xformIn(p *clitest.Project, args ...string) *exec.Cmd {
	process := exec.Command(os.Args[0], append(args, "-C", p.Dir)...)
	process.Env = []string{roleVariable + "=xform"}
	return process
}

type cost struct {
	elapsed, cpu time.Duration
	megabytes    float64
}

func measure(b *testing.B, process *exec.Cmd) cost {
	started := time.Now()
	if output, err := process.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	state := process.ProcessState
	return cost{time.Since(started), state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

func report(b *testing.B, landed, plain cost, most float64) {
	ratio := landed.elapsed.Seconds() / plain.elapsed.Seconds()
	b.ReportMetric(landed.elapsed.Seconds(), "s-xform")
	b.ReportMetric(plain.elapsed.Seconds(), "s-plain")
	b.ReportMetric(ratio, "ratio")
	b.ReportMetric(landed.megabytes, "MB")
	if ratio > most {
		b.Errorf("landing took %v, which is more than %v times %v", landed.elapsed, most, plain.elapsed)
	}
}
