package diagnose_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

const (
	recordFile  = "testdata/diagnoses.json"
	howToRecord = "go test ./internal/diagnose -run TestRulesVersion -record"
)

var recordAnew = flag.Bool("record", false, "writes "+recordFile+", unless a diagnosis has changed under the same RulesVersion")

// record has a digest of the diagnosis of each sample's runs.
type record struct {
	RulesVersion int               `json:"rules_version"`
	Digests      map[string]string `json:"digests"`
}

func recordSamples(t *testing.T) record {
	now := record{diagnose.RulesVersion, map[string]string{}}
	for _, name := range samples.OfRuns(t) {
		digest := sha256.New()
		for _, r := range samples.Runs(t, name) {
			d := diagnose.Run(r)
			if err := json.NewEncoder(digest).Encode([]any{d, d.Symptoms(), diagnose.WarningsOfRun(r)}); err != nil {
				t.Fatal(err)
			}
		}
		now.Digests[name] = fmt.Sprintf("%.8x", digest.Sum(nil))
	}
	return now
}

func TestRulesVersionIsRaisedWithTheRules(t *testing.T) {
	var recorded record
	text, err := os.ReadFile(recordFile)
	if err == nil {
		err = json.Unmarshal(text, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	now := recordSamples(t)
	for name, digest := range now.Digests {
		if was, known := recorded.Digests[name]; known && was != digest && now.RulesVersion <= recorded.RulesVersion {
			t.Fatalf("The diagnosis of %s has changed, and stored runs would keep the old one. Raise diagnose.RulesVersion to %d, then run\n\t%s\n"+
				"If only the sample or its reader has changed, delete its line from %s instead of raising the version.",
				name, recorded.RulesVersion+1, howToRecord, recordFile)
		}
	}
	text, _ = json.MarshalIndent(now, "", "  ")
	if *recordAnew {
		if err := os.WriteFile(recordFile, append(text, '\n'), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if fmt.Sprint(now) != fmt.Sprint(recorded) {
		t.Errorf("%s is for another version, or for other samples. Run\n\t%s", recordFile, howToRecord)
	}
}
