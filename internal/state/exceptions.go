package state

// exceptionTables lists the tables of exceptions and subjects.
func (s Store) exceptionTables() []Table { return nil }
