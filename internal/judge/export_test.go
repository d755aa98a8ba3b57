package judge

import "testing"

// InSmallSteps has the judge treat a test's few runs and nodes as it does a large store's.
func InSmallSteps(t *testing.T) {
	runs, nodes := runsAtOnce, firstPart
	t.Cleanup(func() { runsAtOnce, firstPart = runs, nodes })
	runsAtOnce, firstPart = 1000, 2
}
