package diagnose_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

func TestAMassOfErrorsHidesNoOther(t *testing.T) {
	for packages, wantRest := range map[int]bool{20: false, 99: false, 100: true, 3000: true} {
		r := &run.Run{Certname: "db.example.test", Status: run.Failed}
		fail := func(resource, manifest string) {
			r.ResourceEvents = append(r.ResourceEvents, run.ResourceEvent{Resource: resource, Manifest: manifest, Status: "failure", Message: "it did not work"})
		}
		for i := range packages {
			fail(fmt.Sprintf("Package[lib%d]", i), "/code/packages.pp:3")
		}
		fail("Service[sshd]", "/code/ssh.pp:9")
		d := diagnose.Run(r)
		symptoms := d.Symptoms()
		if !slices.ContainsFunc(symptoms, func(s diagnose.Symptom) bool { return s.Manifest == "/code/ssh.pp:9" }) {
			t.Errorf("%d packages hide the service", packages)
		}
		if last := symptoms[len(symptoms)-1]; (last.Reason == "too_many_errors") != wantRest || len(d.Errors) != min(packages+1, 101) || len(symptoms) != len(d.Errors) {
			t.Errorf("%d packages make %d errors and %d symptoms, the last with the reason %s", packages, len(d.Errors), len(symptoms), last.Reason)
		}
		listed, unlisted := d.ErrorKeys()
		if len(listed) != len(d.Errors) || len(unlisted) != max(0, packages+1-100) {
			t.Errorf("%d packages have %d listed keys, and %d others", packages, len(listed), len(unlisted))
		}
	}
}

func TestALongPathOfEnvironmentsKeepsItsEnds(t *testing.T) {
	r := &run.Run{Certname: "db.example.test", Environment: "e5000"}
	for i := range 5000 {
		r.Logs = append(r.Logs, said("notice", fmt.Sprintf(
			"Local environment: 'e%d' doesn't match server specified environment 'e%d', restarting agent run with environment 'e%[2]d'", i, i+1)))
	}
	d := diagnose.Run(r)
	for _, path := range [][]string{d.Environments, d.SyncedEnvironments} {
		if len(path) != 10 || path[0] != "e0" || path[9] != "e5000" {
			t.Errorf("the path is %.200s", fmt.Sprint(path))
		}
	}
}
