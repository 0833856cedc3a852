package model

// Dataset is a question about a stream.
type Dataset struct{}

// Test is a unit test or a data test.
type Test struct{}
