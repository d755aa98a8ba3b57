package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// Trait is something that most of a problem's nodes have in common.
type Trait struct {
	ProblemID string `json:"-" ch:"problem_id"`
	// Field is environment, puppet_version, compiler, code_commit, or a label's name after "labels.".
	Field      string `json:"field" ch:"field"`
	Value      string `json:"value" ch:"value"`
	Nodes      uint64 `json:"nodes" ch:"nodes"`
	FleetNodes uint64 `json:"fleet_nodes" ch:"fleet_nodes"`
	// AllNodes is how many the problem has, and AllFleetNodes how many the fleet has.
	AllNodes      uint64 `json:"-" ch:"all_nodes"`
	AllFleetNodes uint64 `json:"-" ch:"all_fleet_nodes"`
}

// IsTraitField reports whether a [Trait] can have that field.
func IsTraitField(field string) bool {
	return strings.HasPrefix(field, LabelPrefix) || slices.Contains([]string{"environment", "puppet_version", "compiler", "code_commit"}, field)
}

// Traits has those of each problem with more than one node. An empty problemID stands for all.
func Traits(r Range, problemID string) Query[Trait] {
	var picked conditions
	picked.with("problem_id = %s", problemID)
	return newQuery[Trait]("what the problems' nodes have in common", `WITH
    arrayConcat(arrayMap((name, value) -> ('labels.' || name, value), mapKeys(labels), mapValues(labels)),
        [('environment', environment), ('puppet_version', puppet_version), ('compiler', compiler), ('code_commit', code_commit), ('', 'any')]) AS traits
SELECT problem_id, trait.1 AS field, trait.2 AS value, nodes, fleet_nodes, all_nodes, all_fleet_nodes
FROM (
    SELECT problem_id, arrayJoin(traits) AS trait, uniqExact(cityHash64(certname)) AS nodes, max(nodes) OVER (PARTITION BY problem_id) AS all_nodes
    FROM node_problems(`+r.arguments()+") "+picked.where()+`
    GROUP BY problem_id, trait) AS shared
LEFT JOIN (
    SELECT arrayJoin(traits) AS trait, count() AS fleet_nodes FROM stored_nodes FINAL WHERE `+hasRuns+` GROUP BY trait) AS fleet USING (trait)
CROSS JOIN (SELECT count() AS all_fleet_nodes FROM stored_nodes FINAL WHERE `+hasRuns+`) AS whole
WHERE field != '' AND value != '' AND nodes >= greatest(2, 0.8 * all_nodes)`)
}

// TellingTraits keeps those that are clearly rarer in the fleet than among the problem's nodes, the rarest first.
func TellingTraits(ctx context.Context, db clickhouse.Conn, r Range, traits []Trait) ([]Trait, error) {
	if err := countCommits(ctx, db, r, traits); err != nil {
		return nil, err
	}
	traits = slices.DeleteFunc(traits, func(t Trait) bool { return 4*t.FleetNodes*t.AllNodes > 3*t.Nodes*t.AllFleetNodes })
	slices.SortFunc(traits, func(a, b Trait) int {
		return cmp.Or(
			trueLast(a.FleetNodes < a.Nodes, b.FleetNodes < b.Nodes), // The fleet has moved on since, so the share says little.
			cmp.Compare(a.FleetNodes, b.FleetNodes),
			trueLast(strings.HasPrefix(a.Field, "labels.os.release."), strings.HasPrefix(b.Field, "labels.os.release.")),
			cmp.Compare(a.Field, b.Field))
	})
	return traits, nil
}

// countCommits counts a commit's nodes over the range, because each deploy changes the fleet's.
// That reads every run of the range, so it is done only for a commit that is a trait.
func countCommits(ctx context.Context, db clickhouse.Conn, r Range, traits []Trait) error {
	var commits []string
	for _, t := range traits {
		if t.Field == "code_commit" {
			commits = append(commits, t.Value)
		}
	}
	if commits == nil {
		return nil
	}
	where := r.bounds()
	where.add("code_commit IN " + store.List(commits))
	counts, err := newQuery[Count]("the commits' nodes",
		"SELECT toString(code_commit) AS name, uniqExact(cityHash64(certname)) AS count FROM stored_runs", where.where(), "GROUP BY code_commit").All(ctx, db)
	for _, count := range counts {
		for i, t := range traits {
			if t.Field == "code_commit" && t.Value == count.Of {
				traits[i].FleetNodes = count.Count
			}
		}
	}
	return err
}

func trueLast(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
