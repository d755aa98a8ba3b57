package samples

import (
	"bytes"
	"fmt"
)

// Enlarged adds real resources to a YAML report, a tenth of them changed, and real lines of a plugin sync.
func Enlarged(report []byte, resources, pluginLines int) []byte {
	var logs, statuses bytes.Buffer
	for i := range pluginLines {
		fmt.Fprintf(&logs, `- level: notice
  message: defined content as '{sha256}%064x'
  source: "/File[/opt/puppetlabs/puppet/cache/lib/puppet/type/plugin%d.rb]/ensure"
  tags:
  - notice
  - file
  - plugin
  time: '2026-12-25T17:28:46.109886889+00:00'
  file:
  line:
`, i*7919, i)
	}
	for i := range resources {
		fmt.Fprintf(&statuses, `  File[/srv/%d]:
    title: "/srv/%[1]d"
    file: "/etc/puppetlabs/code/environments/production/modules/app/manifests/init.pp"
    line: 12
    resource: File[/srv/%[1]d]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - App
    - File[/srv/%[1]d]
    evaluation_time: 0.000412
    tags:
    - file
    - class
    - app
    time: '2026-12-25T17:28:46.109886889+00:00'
    failed: false
    failed_to_restart: false
    changed: %[2]t
    out_of_sync: %[2]t
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: %[3]s
    corrective_change: false
`, i, i%10 == 0, map[bool]string{true: "[{property: mode, status: success, message: large}]", false: "[]"}[i%10 == 0])
	}
	report = bytes.Replace(report, []byte("\nlogs:\n"), append([]byte("\nlogs:\n"), logs.Bytes()...), 1)
	return bytes.Replace(report, []byte("\nresource_statuses:\n"), append([]byte("\nresource_statuses:\n"), statuses.Bytes()...), 1)
}
