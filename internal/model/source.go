package model

// Source lands files, or a query's result, in the warehouse.
type Source struct {
	Anomaly *Anomaly
}
