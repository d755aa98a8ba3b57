package judge

import "testing"

// InSmallSteps has the judge treat a test's few runs, stored within a minute, as it does a large store's.
func InSmallSteps(t *testing.T) {
	runs, lag := runsAtOnce, noteLag
	t.Cleanup(func() { runsAtOnce, noteLag = runs, lag })
	runsAtOnce, noteLag = 1000, 0
}
