package compiler

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
	_ "time/tzdata" // Zones must not depend on what the machine has installed.

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/schedule"
)

// projectKeys are the keys of xform.yaml.
type projectKeys struct {
	Version           decode.Value[int]           `yaml:"version,required" min:"1" doc:"The version of this file's format: write version: 2. Version 1 keeps the older defaults."`
	Name              string                      `yaml:"name" doc:"The project's name. By default, its folder's name."`
	Paths             []decode.Value[string]      `yaml:"paths" doc:"The folders that are searched for definitions. Default: transformations."`
	DefaultTarget     decode.Value[string]        `yaml:"default_target" doc:"The target used without --target. By default, the only one."`
	Targets           decode.Value[targets]       `yaml:"targets" doc:"Warehouses by name. By default, one DuckDB file, warehouse.duckdb."`
	Vars              decode.Map[string]          `yaml:"vars" doc:"Texts that SQL uses as {{ name }}."`
	Macros            decode.Map[decode.SQL]      `yaml:"macros" doc:"Texts with named arguments, by name(arguments), that SQL calls as {{ name(x, y) }}."`
	Defaults          []decode.Document           `yaml:"defaults" doc:"Keys for the nodes that a selector matches. Later entries beat earlier ones, and a node's own keys beat both."`
	IdentityWindow    decode.Value[time.Duration] `yaml:"identity_window" doc:"How long before a sign-in an anonymous row still belongs to who signs in. Default 30m."`
	Schedule          decode.Value[string]        `yaml:"schedule" doc:"The five-field cron expression of nodes that have none."`
	ScheduleTimezone  decode.Value[string]        `yaml:"schedule_timezone" doc:"The time zone of all schedules, such as Europe/Paris. Default UTC."`
	ReconcileSchedule decode.Value[string]        `yaml:"reconcile_schedule" doc:"When schedulers reconcile. Default: 0 3 * * *."`
	CatchUp           decode.Value[model.CatchUp] `yaml:"catch_up" enum:"once,skip" doc:"What xform serve does about times that it missed: run once (default), or skip them."`
	MaxFileSize       decode.Value[string]        `yaml:"max_file_size" doc:"The largest file that a source accepts, uncompressed, unless it sets its own. Default 20GB."`
	Notify            notifyKeys                  `yaml:"notify" doc:"Where failures, anomalies, pauses and new exceptions are announced."`
}

type notifyKeys struct {
	Webhook decode.Value[string] `yaml:"webhook" doc:"The URL that receives JSON posts. Write it as ${NAME} to keep it out of the file."`
}

// settings are what xform.yaml and the options say, for the selected target.
type settings struct {
	environment
	keys projectKeys
	// project has no nodes, and its target has a schema only if the user named one.
	project  model.Project
	schemaAt diag.Position
	defaults nodeDefaults
	vars     map[string]variable
	// undeclaredVars are given by the options alone.
	undeclaredVars []string
}

// nodeDefaults serve the nodes that give no setting of their own.
type nodeDefaults struct {
	schedule    string
	maxFileSize int64
	entries     []defaultsEntry
}

var webAddress = lazy.Regexp(`(?i)^https?://`)

// readSettings returns nil if the mistakes leave no way to read the definitions.
func readSettings(root string, options Options) (*settings, diag.List) {
	s := &settings{environment: options.Getenv, vars: map[string]variable{}}
	if s.environment == nil {
		s.environment = os.Getenv
	}
	mistakes, readable := readProjectFile(root, &s.keys)
	if !readable {
		return nil, mistakes
	}
	s.project = model.Project{
		Root:           root,
		Version:        model.Version(s.keys.Version.V),
		Name:           cmp.Or(s.keys.Name, filepath.Base(root)),
		Paths:          s.keys.folders(root),
		IdentityWindow: s.keys.IdentityWindow.Or(30 * time.Minute),
		Webhook:        s.secret(s.keys.Notify.Webhook),
		Scheduling: model.Scheduling{
			Zone:      scheduleZone(s.keys.ScheduleTimezone, &mistakes),
			Reconcile: cronExpression(s.keys.ReconcileSchedule, "0 3 * * *", &mistakes),
			CatchUp:   s.keys.CatchUp.Or(model.CatchUpOnce),
		},
	}
	if hook := s.project.Webhook.Reveal(); hook != "" && !webAddress().MatchString(hook) {
		mistakes.Errorf(s.keys.Notify.Webhook.At, "notify.webhook is not an http or https URL")
	}
	s.defaults = nodeDefaults{
		cronExpression(s.keys.Schedule, "", &mistakes), byteSize(s.keys.MaxFileSize.V),
		readDefaults(root, s.keys.Defaults, &mistakes),
	}
	if size := s.keys.MaxFileSize; size.Set && s.defaults.maxFileSize <= 0 {
		mistakes.Errorf(size.At, "max_file_size must be a size such as 500MB or 50GB, not %q", size.V)
	}
	s.setVars(s.keys.Vars, &mistakes)
	if !s.selectTarget(options, &mistakes) {
		return nil, mistakes
	}
	for name, text := range options.Vars {
		if _, declared := s.vars[name]; !declared {
			s.undeclaredVars = append(s.undeclaredVars, name)
		}
		s.vars[name] = variable{text: text}
	}
	slices.Sort(s.undeclaredVars)
	return s, mistakes
}

func readProjectFile(root string, keys *projectKeys) (mistakes diag.List, readable bool) {
	whole := diag.Position{File: projectFile}
	if _, err := os.Stat(filepath.Join(root, projectFile)); errors.Is(err, fs.ErrNotExist) {
		mistakes.Errorf(diag.Position{}, "there is no %s in %s", projectFile, root).
			WithHint("start a project with xform init, or name its folder with -C")
		return mistakes, false
	}
	text, mistake := readText(root, projectFile, whole)
	if mistake != nil {
		return diag.List{mistake}, false
	}
	documents, mistake := decode.Parse(projectFile, text)
	switch {
	case mistake != nil:
		return diag.List{mistake}, false
	case len(documents) == 0:
		mistakes.Errorf(whole, "the file is empty").WithHint("it needs at least version: 2")
		return mistakes, false
	}
	mistakes = documents[0].Decode(keys)
	if keys.Version.V > int(model.Version2) {
		mistakes = nil
		mistakes.Errorf(keys.Version.At, "this xform reads versions 1 and 2, not %d", keys.Version.V).
			WithHint("write version: 2, or upgrade xform")
		return mistakes, false
	}
	if len(documents) > 1 {
		mistakes.Errorf(documents[1].Position(), "%s holds one document only", projectFile).
			WithHint("definitions go in files under %s/", defaultPath)
	}
	return mistakes, true
}

func (k *projectKeys) folders(root string) []string {
	if k.Paths == nil {
		return []string{defaultPath}
	}
	var folders []string
	for _, folder := range k.Paths {
		folders = append(folders, relativeTo(root, folder.V))
	}
	return folders
}

var varName = lazy.Regexp(`^[A-Za-z_]\w*$`)

func (s *settings) setVars(vars decode.Map[string], mistakes *diag.List) {
	for _, entry := range vars {
		if !varName().MatchString(entry.Key) {
			mistakes.Errorf(entry.KeyAt, "a var's name holds only letters, digits and _, and starts with no digit")
		}
		text, unset := s.expand(entry.Value, entry.At)
		s.vars[entry.Key] = variable{text, unset}
	}
}

func cronExpression(setting decode.Value[string], fallback string, mistakes *diag.List) string {
	if !setting.Set {
		return fallback
	}
	if _, err := schedule.Parse(setting.V); err != nil {
		mistakes.Errorf(setting.At, "invalid schedule: %v", err).
			WithHint(`the fields are minute, hour, day, month and weekday: "30 6 * * 1-5" is 06:30 from Monday to Friday`)
	}
	return setting.V
}

func scheduleZone(setting decode.Value[string], mistakes *diag.List) *time.Location {
	zone, err := time.LoadLocation(setting.Or("UTC"))
	if err != nil || zone == time.Local {
		mistakes.Errorf(setting.At, "unknown time zone %q", setting.V).
			WithHint("use a name such as UTC, Europe/Paris or America/New_York")
		return time.UTC
	}
	return zone
}
