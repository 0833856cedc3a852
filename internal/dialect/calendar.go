package dialect

// Calendar spells the calendar arithmetic in which engines differ.
type Calendar interface{}
