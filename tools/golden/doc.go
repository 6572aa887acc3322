// Package golden freezes what the built program prints, and what it has stored.
// It imports no part of the product, so only a change of behaviour can fail it.
//
// Each script in testdata/scripts runs after testdata/prelude.sh, and must give the
// transcript of its name in testdata/want. Long outputs are kept as digests. To see
// what is behind one, write both programs' transcripts in full, and compare them:
//
//	SHARNESS_TEST_BINARY=/path/to/old go test ./tools/golden -full /tmp/old
//	go test ./tools/golden -full /tmp/new
//	diff -ru /tmp/old /tmp/new
//
// The flag -update rewrites the transcripts, for a change that is meant.
//
// Each archive in testdata/stored is a home that an earlier program left, and the script
// beside it opens all that is in it.
//
// What holds a row depends on the machine. So the scripts named host-* are compared in
// full on the kind of machine in testdata/want/HOST, and elsewhere must only run to their end.
// There, a chain is compared by its hashes alone.
package golden
