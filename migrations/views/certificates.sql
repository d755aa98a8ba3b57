-- A row for each host's [certificate, CA certificate and revocation list](nodes.md#certificates), as they were last read.
--
-- Group: nodes
-- | certname | String | The host
-- | kind | String | `node`, `ca` or `crl`
-- | subject | String | The certificate's common name, or that of the list's issuer
-- | expires_at | DateTime | When it expires, or the list's next update is due
-- | due_at | DateTime | From when on it counts as expiring
-- | read_at | DateTime | When the host last told of it. For one from the CA's folder, when it was signed
-- | of_fleet | Bool | It is a CA's certificate or list of which no host has a later one, on a host that has been heard within a week of the last

SELECT
    * EXCEPT heard, toBool(kind != 'node' AND heard AND expires_at = maxIf(expires_at, heard) OVER (PARTITION BY kind, subject)) AS of_fleet
FROM (
    SELECT *, read_at > max(read_at) OVER (PARTITION BY kind) - INTERVAL 7 DAY AS heard
    FROM (
        SELECT certname, kind, subject, expires_at, {{template "due_at"}} AS due_at, read_at
        FROM stored_certificates FINAL
        ORDER BY read_at DESC, written_at DESC, expires_at DESC
        LIMIT 1 BY certname, kind))
