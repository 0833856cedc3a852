package state

// operationTables lists the tables of deployments and schedules.
func (s Store) operationTables() []Table { return nil }
