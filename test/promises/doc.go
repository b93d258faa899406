// Package promises holds today's code to what each release offered and stored.
// testdata has a directory for each release, which that release's own code wrote
// when this suite was run with -record.
package promises
