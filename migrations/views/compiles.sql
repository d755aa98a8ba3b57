-- A row for each compile in which [Puppet Server logged](server-log.md) a warning or an error, and for each such line that belongs to none.
--
-- Group: warnings
-- | certname | String | The node. It is empty where that is not certain
-- | compiler | String | The host whose log has it
-- | logged_at | DateTime64(3) | When the compile ended, by the compiler's clock
-- | outcome | String | `compiled`, `failed`, or `untied` for a line that belongs to no compile
-- | environment | String | That of the catalog. A failure does not say
-- | seconds | Float64 | How long the catalog took to compile, or 0
-- | run_id | String | Its run. It is empty while no report of that has come
-- | error | String | What made it fail
-- | reason | String | That error's [reason](reasons.md)
-- | remedy | String | What to do about it
-- | log_times | Array(Nullable(DateTime64(3))) | When each of its lines was logged
-- | log_levels | Array(String) | Their levels, `warning` or `err`
-- | log_sources | Array(String) | `Puppet`, the scope that called `warning()`, or a part of the server
-- | log_messages | Array(String) | Their texts
-- | omitted_lines | UInt32 | How many more were over the limit, and are not stored

{{template "compiles_where" "started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}"}}
