// Package puppetmsg recognises the messages in which Puppet tells how a run goes. To teach Runtrail
// another, add a row to the table. What the text of an error means is in package reasons.
package puppetmsg

// Kind is what a message means, whatever its wording.
type Kind int

// The kinds. A comment names the parts of [Message] that the kind fills in.
const (
	Unrecognised Kind = iota

	NodeRequestFailed  // The reason is the next warning.
	UsingEnvironment   // To
	NodeSwitch         // From, To: by the node definition, before any sync.
	Restart            // From, To: by the catalog, after a sync.
	CacheSwitch        // From, To: by a cached catalog that was asked for.
	EnvironmentMissing // From

	Retrieving // Subject: a phase of pluginsync begins.
	SyncFailed // Detail
	LoadingFacts

	ServerUnavailable // Detail: one entry of server_list.
	NoServer          // Every entry of server_list. Subject is set if the run ends.
	RouteFailed       // Detail
	NoMoreRoutes      // The reason was in an earlier RouteFailed.
	ServerError       // The reason for the line before it.
	RequestingCatalog
	CatalogFailed // Detail
	CachingCatalog
	UsingCachedCatalog // To, from Puppet 4.4.
	CacheRefused       // From, To
	CacheNotUsed       // The run is about to end without a catalog.
	CompileFailed      // Detail: puppet apply ends.
	NoCatalog          // The run ends without applying anything.
	CompiledBy         // Detail: the server's name.
	CompiledLocally    // To
	Applying           // Detail: the configuration version.
	Applied            // Detail: the seconds.
	Aborted            // Detail: the agent itself gave up.
	ReportFailed       // Detail

	Enrolling         // The node asks for its certificate.
	CertificateFailed // Detail: the agent stops before the run.
	ResourcesFailed   // Some resources fail, and do not say so themselves.
	Died              // Detail: what Ruby, the shell or the kernel said when the agent's process ended.
	OtherError        // One that syslog, which has no levels, would hide.

	FactFailed    // Subject, Detail
	FactWroteText // Subject, Detail: a script wrote to standard error, and may have worked all the same.
	EmptyVariable // Subject: Hiera interpolated a variable that is not set.

	Skipped  // Detail: no run took place.
	Lifetime // Subject: the version, where the daemon starts.
)

// table is tried from the top, against the start of a message. A space matches a
// line break too, for text that was wrapped. The named groups from, to, subject
// and detail become the parts of [Message].
var table = compile([]row{
	{Applied, `(?:Applied catalog|Finished catalog run) in (?P<detail>[\d.]+) seconds`},
	{Applied, `(?P<detail>[\d.]+)秒でカタログを適用しました`},
	{Applying, `Applying configuration version '(?P<detail>.*)'`},

	{NodeRequestFailed, `Unable to fetch my node definition, but the agent run will continue`},
	{NodeRequestFailed, `ノード定義を取得できませんが、agent実行を続行します`},
	{UsingEnvironment, `Using (?:configured )?environment '(?P<to>[^']+)'`},
	{NodeSwitch, `Local environment: ['"](?P<from>[^'"]+)['"] doesn't match server specified node environment ['"](?P<to>[^'"]+)['"]`},
	{NodeSwitch, `ローカル環境: '(?P<from>[^']+)'がserver指定のノード環境'(?P<to>[^']+)'`},
	{Restart, `Local environment: ['"](?P<from>[^'"]+)['"] doesn't match server specified environment ['"](?P<to>[^'"]+)['"]`},
	{Restart, `ローカル環境: '(?P<from>[^']+)'がserver指定の環境'(?P<to>[^']+)'`},
	{CacheSwitch, `Local environment: '(?P<from>[^']+)' doesn't match the environment of the cached catalog '(?P<to>[^']+)'`},
	{EnvironmentMissing, `Environment '(?P<from>[^']+)' not found on server, skipping initial pluginsync`},

	{Retrieving, `Retrieving (?P<subject>pluginfacts|plugin|locales)\b`},
	{LoadingFacts, `Loading facts\b`},
	{SyncFailed, `Could not retrieve (?:plugin|pluginfacts|locales): (?P<detail>.*)`},

	{ServerUnavailable, `Unable to connect to server from server_list setting: (?P<detail>.*)`},
	{ServerUnavailable, `(?P<detail>(?:Puppet|OpenVox) server \S+ is unavailable: .*)`},
	{NoServer, `(?P<subject>Could not run[^:]*: )?Could not select a functional (?:puppet|OpenVox) (?:master|server)`},
	{RouteFailed, `Connection to \S+ failed, trying next route: (?P<detail>.*)`},
	{CertificateFailed, `(?P<detail>No more routes to ca)$`},
	{NoMoreRoutes, `No more routes to `},
	{ServerError, `Error \d+ on SERVER: |Find \S+ resulted in 404`},
	{RequestingCatalog, `Requesting catalog from `},
	{CatalogFailed, `Could not retrieve catalog(?: from remote server)?: (?P<detail>.*)`},
	{CachingCatalog, `Caching catalog for \S`},
	{CacheNotUsed, `Not using cache on failed catalog`},
	{UsingCachedCatalog, `Using cached catalog(?: from environment '(?P<to>[^']+)')?`},
	{CacheRefused, `Not using cached catalog because its environment '(?P<to>[^']+)' does not match '(?P<from>[^']+)'`},
	{NoCatalog, `Could not retrieve catalog; skipping run`},
	{NoCatalog, `Failed to apply catalog: (?P<detail>.*)`},
	{NoCatalog, `(?P<detail>Not using catalog because its environment .*)`},
	{CompiledBy, `Catalog compiled by (?P<detail>\S+?)\.?(?:\s|$)`},
	{CompiledLocally, `Compiled catalog for \S+ in environment (?P<to>\S+) in `},
	{Aborted, `Could not (?:run(?: (?:Puppet|OpenVox) configuration client)?|request certificate|obtain certificates|prepare for execution): (?P<detail>.*)`},
	{Aborted, `(?P<detail>(?:Could not (?:initialize global default settings|parse application options|parse \S+puppet\.conf)|Failed to initialize SSL): .*)`},
	{Aborted, `(?P<detail>Execution of (?:Puppet|OpenVox) configuration client did not complete .*)`},
	{Aborted, `(?P<detail>Exiting; no certificate found.*|Couldn't fetch certificate from CA server.*)`},
	{ReportFailed, `Could not send report: (?P<detail>.*)`},

	{Enrolling, `Creating a new (?:\w+ )?SSL (?:key|certificate request) for |Downloaded certificate for `},
	{Died, `(?P<detail>\S+: \[BUG\] .*|(?:Killed|Segmentation fault|Aborted)(?: \(core dumped\))?$|\S+:\d+:in \S+: cannot load such file -- \S+ \(LoadError\)|(?:Memory cgroup o|O)ut of memory: Killed process .*)`},
	{CertificateFailed, `(?P<detail>(?:The (?:certificate(?: for)?|CRL issued by|CSR for host|issuer)|Invalid signature for [^']+) '.*|Certificate '[^']*' (?:is|has|failed|does|was) .*)`},
	{CertificateFailed, `(?P<detail>(?:Failed to (?:submit the CSR|retrieve certificate for)|Could not download (?:CA certificate|CRLs)|CA bundle with digest).*)`},
	{CertificateFailed, `(?P<detail>(?:CA certificate|CRL) is missing from the server|Certificate for \S+ has not been signed yet)`},
	{ResourcesFailed, `Could not find a suitable provider for |Could not prefetch \S+ provider `},
	{ResourcesFailed, `Found \d+ dependency cycles?:`},
	{OtherError, `Could not (?:write report|save last run|run command from|retrieve catalog from cache|autoload)|Failed to submit facts|Transaction store file .* is corrupt`},
	{OtherError, `certificate verify failed|Server hostname '\S+' did not match|SSL_(?:connect|read)`},

	{Skipped, `Run of (?:Puppet|OpenVox) configuration client (?P<detail>already in progress[^\n]*)`},
	{Skipped, `(?P<detail>Another puppet instance is already running[^\n]*|Exiting now because the maxwaitforlock timeout[^\n]*)`},
	{Skipped, `Skipping run of (?:Puppet|OpenVox) configuration client; (?P<detail>[^\n]*[^;\n])`},
	{Lifetime, `Starting (?:Puppet|OpenVox) client version (?P<subject>\S+)|Caught (?:TERM|INT|HUP|USR1); `},

	{FactFailed, `[Ee]rror while resolving custom fact (?:fact=)?['"](?P<subject>[^'"]+)['"](?:, resolution='[^']*')?: (?P<detail>.*)`},
	{FactFailed, `[Ee]rror while resolving custom facts in (?P<subject>\S+?):? (?P<detail>.*)`},
	{FactFailed, `Could not retrieve fact='(?P<subject>[^']+)', resolution='[^']*': (?P<detail>.*)`},
	{FactFailed, `(?P<detail>Timed out after \S+ seconds) while resolving fact='(?P<subject>[^']+)'`},
	{FactFailed, `(?P<detail>Timed out) seeking value for (?P<subject>\S+)`},
	{FactFailed, `Error loading fact (?P<subject>\S+?):? (?P<detail>.*)`},
	{FactFailed, `error while processing "(?P<subject>[^"]+)" for external facts: (?P<detail>.*)`},
	{FactWroteText, `external fact file "(?P<subject>[^"]+)" had output on stderr: (?P<detail>.*)`},
	{FactWroteText, `Command (?P<subject>.+?) completed with the following stderr message: (?P<detail>.*)`},
	{FactFailed, `Failed to handle (?P<subject>.+?) as \S+ facts(?:: (?P<detail>.*))?`},
	{FactFailed, `Fact file (?P<subject>.+?) (?P<detail>was parsed but returned an empty data set)`},
	{FactFailed, `Structured data fact file (?P<subject>.+?) (?P<detail>was parsed but no key=>value data was returned)`},
	{FactFailed, `Unable to add resolve .+? for fact '?(?P<subject>[^\s']+?)'?: (?P<detail>.*)`},
	{FactFailed, `Fact resolution fact='(?P<subject>[^']+)', resolution='[^']*' (?P<detail>resolved to an invalid value.*)`},
	{FactFailed, `(?P<detail>Could not interpret fact file) (?P<subject>.+)`},
	{FactFailed, `Could not retrieve (?P<subject>local facts|\w+): (?P<detail>.*)`},

	{EmptyVariable, `Undefined variable '(?P<subject>(?:::)?[^':]+)';`}, // A class's variable is a template's far more often than a hierarchy's.
	{EmptyVariable, `Interpolation failed with '(?P<subject>[^']+)', but compilation continuing`},

	// Last, because the server's errors above end in the same way.
	{CompileFailed, `(?P<detail>(?:Evaluation Error: |Could not parse for environment |[A-Z][^\n]* on node [\w.-]+(?:\n|$)).*)`},
})
