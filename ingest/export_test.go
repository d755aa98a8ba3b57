package ingest

import "testing"

// JudgeInStretches has the judge take so many runs at once, until the test ends.
func JudgeInStretches(t *testing.T, runs uint64) {
	before := runsAtOnce
	t.Cleanup(func() { runsAtOnce = before })
	runsAtOnce = runs
}
