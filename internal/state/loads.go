package state

// loadTables lists the tables of the load ledger.
func (s Store) loadTables() []Table { return nil }
