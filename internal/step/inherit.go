package step

import "maps"

// Follow lets a plan count on the relations that another plan will have made before it runs.
func (e *Env) Follow(earlier *Env) { maps.Copy(e.planned, earlier.planned) }
