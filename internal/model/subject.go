package model

// Subject is a subject or an event table, filled by mappings.
type Subject struct{}
