// Package standard lists the doors that the project's programs know. Only a main
// imports it: the launcher and the compilers are handed the list.
package standard

// Door is what one door brings to the shared code.
type Door struct {
	Name string
}

// Doors has one line for each door.
var Doors = []Door{
	{Name: "sharness.fs"},
	{Name: "sharness.db"},
	{Name: "sharness.net"},
	{Name: "sharness.llm"},
	{Name: "sharness.bash"},
	{Name: "sharness.kms"},
}
