package e2e_test

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// Sites have files like those in testdata/released. If a test here fails, change the code, unless the release was wrong.

var (
	killSeed        = flag.Uint64("upgrade.seed", 1, "chooses where the first start after an upgrade is killed")
	keepCorrections = flag.Bool("upgrade.correct", false, "writes how today's answers depart from the release's into testdata/released")
)

const alertsQuestion question = "/api/v1/alerts"

// storedQuestions have all that is stored between them. The other views are derived from it.
var storedQuestions = []question{
	selectAll("runs"), selectAll("run_logs"), selectAll("run_events"), selectAll("run_problems"),
	selectAll("node_health"), selectAll("node_labels"), selectAll("problems(" + allTime.arguments() + ")"),
}

// recording has the answers that the release gave. Its corrections are where they were wrong.
type recording struct {
	name        string
	answers     map[question]answer
	corrections map[question]departures
}

func TestUpgradeOpensTheFilesOfTheRelease(t *testing.T) {
	t.Parallel()
	want, site := readRecording(t, "data"), unpackSite(t)
	a := site.openWithSpool(t, todaysBuild())
	a.awaitRules(t, a.began)
	want.expect(t, a, slices.Sorted(maps.Keys(want.answers)))
}

func TestUpgradeRestoresABackupOfTheRelease(t *testing.T) {
	t.Parallel()
	readRecording(t, "backup").expect(t, restoreSite(t, todaysBuild()), storedQuestions)
}

func TestUpgradeSurvivesKillsOfItsFirstStart(t *testing.T) {
	t.Parallel()
	needProc(t)
	site, random := unpackSite(t), rand.New(rand.NewPCG(*killSeed, 0))
	s := site.launch(t, todaysBuild())
	engineOf(t, s.daemon)
	s.kill(t)
	// These fall among the migrations, as far as there are any.
	for _, files := range []int{1, 2 + random.IntN(8), 10 + random.IntN(20)} {
		s, written := site.launchAndWatch(t)
		s.awaitClosely(t, func() bool { return written() >= files || s.isListening() })
		s.kill(t)
	}
	// This one falls while it stores what was queued, or judges that.
	s, written := site.launchAndWatch(t)
	s.awaitClosely(t, s.isListening)
	files, listening := written()+1+random.IntN(20), time.Now()
	s.awaitClosely(t, func() bool { return written() >= files || time.Since(listening) > time.Second })
	s.kill(t)

	readRecording(t, "data").expect(t, site.openWithSpool(t, todaysBuild()), append(storedQuestions, alertsQuestion))
}

// releasedSite is a folder with a copy of the fixtures.
type releasedSite struct {
	dir, token string
	// began lies before its first start.
	began time.Time
}

func fixturePath(name string) string { return samples.Path("released/" + name) }

func newReleasedSite(t *testing.T) releasedSite {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixturePath("etc"))))
	return releasedSite{dir, strings.TrimSpace(string(samples.Text(t, "released/token"))), time.Now().Truncate(time.Second)}
}

func unpackSite(t *testing.T) releasedSite {
	site := newReleasedSite(t)
	for _, archive := range []string{"data.tar.gz", "spool.tar.gz"} {
		expect(t, exec.Command("tar", "-xzf", fixturePath(archive), "--no-same-owner", "-C", site.dir), 0)
	}
	return site
}

func (site releasedSite) launch(t *testing.T, b build, flags ...string) *buildServer {
	return b.launch(t, site.dir, append(flags, "--config=runtrail.yaml")...)
}

// launchAndWatch also returns a count of the files that the server has written among its tables.
func (site releasedSite) launchAndWatch(t *testing.T) (s *buildServer, written func() int) {
	began := time.Now()
	return site.launch(t, todaysBuild()), func() (files int) {
		_ = filepath.WalkDir(filepath.Join(site.dir, "data", "clickhouse", "store"), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				if info, err := entry.Info(); err == nil && info.ModTime().After(began) {
					files++
				}
			}
			return nil // Files come and go meanwhile.
		})
		return files
	}
}

// openWithSpool returns once the queue and the shipper's spool are stored and judged.
func (site releasedSite) openWithSpool(t *testing.T, b build) asker {
	s := site.launch(t, b, "--tokens=tokens").connect(t, site.token)
	expect(t, b.shipper("--once", "--nats", s.NATSURL, "--spool", filepath.Join(site.dir, "spool"), "--reports-dir", t.TempDir()), 0)
	s.judgeNews(t)
	return asker{buildServer: s, began: site.began}
}

func restoreSite(t *testing.T, b build) asker {
	site := newReleasedSite(t)
	expect(t, b.command("restore", fixturePath("backup.zip"), "--data", filepath.Join(site.dir, "data")), 0, "Restored")
	s := site.launch(t, b, "--rules-interval=0").connect(t, "")
	s.judgeNews(t)
	return asker{buildServer: s, began: site.began}
}

func readRecording(t *testing.T, name string) recording {
	r := recording{name: name, corrections: map[question]departures{}}
	file, err := os.Open(fixturePath(name + "-answers.json.gz"))
	must(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	must(t, err)
	must(t, json.NewDecoder(text).Decode(&r.answers))
	if !*keepCorrections {
		must(t, json.Unmarshal(samples.Text(t, "released/"+name+"-corrections.json"), &r.corrections))
	}
	return r
}

func (r recording) expect(t *testing.T, a asker, questions []question) {
	t.Helper()
	for _, q := range questions {
		got, err := a.ask(t.Context(), q)
		if err != nil || len(r.answers[q]) == 0 {
			t.Errorf("%s: %d records are recorded, and asking gives: %v", q, len(r.answers[q]), err)
		} else if found := differences(r.answers[q], got); *keepCorrections && len(found) > 0 {
			r.corrections[q] = found
		} else if diff := cmp.Diff(r.corrections[q], found, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s departs from the release in other ways than it should (-want +got):\n%s", q, diff)
		}
	}
	if *keepCorrections && len(questions) == len(r.answers) {
		text, err := json.MarshalIndent(r.corrections, "", "  ")
		must(t, err)
		must(t, os.WriteFile(fixturePath(r.name+"-corrections.json"), append(text, '\n'), 0o600))
	}
}
