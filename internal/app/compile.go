package app

import "errors"

// Location says where a project is, and for what to compile it.
type Location struct {
	Dir, Target, Dialect string
	Vars                 map[string]string
	Getenv               func(name string) string
}

// Compile reads and checks a project.
func Compile(Location) (*Project, error) { return nil, errors.ErrUnsupported }

// Configure reads only xform.yaml, and gives a project with no nodes.
func Configure(Location) (*Project, error) { return nil, errors.ErrUnsupported }
