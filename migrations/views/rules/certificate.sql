{{- /*
For a row of stored_certificates: from when on it counts as expiring. That is 30 days ahead, which is also when an agent that can renews its own.
Puppet Server renews its revocation list 30 days ahead, and agents fetch it daily, so that gets three days more. A short-lived list gets two thirds of its life.
*/}}
{{- define "due_at" -}}
toDateTime(greatest(0, toInt64(expires_at) - multiIf(
    kind = 'crl', least(27 * 86400, intDiv(expires_at - valid_from, 3)), renew_seconds > 0, least(30 * 86400, renew_seconds), 30 * 86400)), 'UTC')
{{- end}}
