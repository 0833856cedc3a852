package app

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/runner"
	"github.com/xform/xform/internal/warehouse/state"
)

const (
	// ArtifactDir is the folder, in the project, of everything that xform writes there.
	ArtifactDir = "target"
	// artifactVersion rises when a field of an artifact goes or changes its meaning.
	artifactVersion = 1
)

type runResults struct {
	Version   int             `json:"version"`
	Command   state.Command   `json:"command"`
	Target    string          `json:"target"`
	RunID     int64           `json:"run_id"`
	Status    state.RunStatus `json:"status"`
	Error     string          `json:"error,omitempty"`
	StartedAt string          `json:"started_at"`
	Seconds   float64         `json:"seconds"`
	Results   []nodeResult    `json:"results"`
}

type nodeResult struct {
	Node    string      `json:"node"`
	Kind    model.Kind  `json:"kind"`
	Status  plan.Status `json:"status"`
	Action  plan.Action `json:"action"`
	Way     plan.Way    `json:"way,omitempty"`
	Added   int64       `json:"added"`
	Changed int64       `json:"changed"`
	Removed int64       `json:"removed"`
	Seconds float64     `json:"seconds"`
	Message string      `json:"message,omitempty"`
	Warning string      `json:"warning,omitempty"`
}

// WriteRunResults records a run in run_results.json, even one that an error cut short.
func (p *Project) WriteRunResults(request Request, result runner.Result, started time.Time, cutShort error) error {
	results := runResults{
		Version: artifactVersion, Command: request.Command(), Target: p.Target.Name, RunID: result.RunID, Status: state.RunOK,
		StartedAt: sqltype.TimeValue(started).Text, Seconds: time.Since(started).Round(time.Millisecond).Seconds(),
		Results: make([]nodeResult, len(result.Outcomes)),
	}
	if cutShort != nil {
		results.Status, results.Error = state.RunInterrupted, cutShort.Error()
	} else if result.Failed {
		results.Status = state.RunFailed
	}
	for i, o := range result.Outcomes {
		results.Results[i] = nodeResult{
			Node: o.Node, Kind: p.KindOf(o.Node), Status: o.Status, Action: o.Action, Way: o.Way,
			Added: o.Added, Changed: o.Changed, Removed: o.Removed,
			Seconds: o.Duration().Seconds(), Message: o.Message, Warning: o.Warning,
		}
	}
	return writeJSON(p.artifact("run_results.json"), results)
}

func (p *Project) artifact(name string) string { return filepath.Join(p.Root, ArtifactDir, name) }

func writeJSON[T any](path string, value T) error {
	text, err := artifactJSON(value)
	if err != nil {
		return err
	}
	return writeFile(path, text)
}

func artifactJSON[T any](value T) ([]byte, error) {
	text, err := json.MarshalIndent(value, "", "  ")
	return append(text, '\n'), err
}

func writeFile(path string, content []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = os.WriteFile(path, content, 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", filepath.Base(path), err)
	}
	return nil
}
