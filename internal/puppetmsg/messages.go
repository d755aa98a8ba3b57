// Package puppetmsg recognises Puppet's own log messages. It is the only place
// that knows their wording: to teach Runtrail another, add a row to the table.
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

	SyncFailed // Detail

	ServerUnavailable  // Detail: one entry of server_list.
	NoServer           // Every entry of server_list.
	RouteFailed        // Detail
	NoMoreRoutes       // The reason was in an earlier RouteFailed.
	CatalogFailed      // Detail
	UsingCachedCatalog // To, from Puppet 4.4.
	CacheRefused       // From, To
	NoCatalog          // The run ends without applying anything.
	CompiledBy         // Detail: the server's name.
	CompiledLocally    // Node, To
	Applying           // Detail: the configuration version.
	Applied

	FactFailed // Subject, Detail
)

// table is tried from the top, against the start of a message. The named groups
// from, to, node, subject and detail become the parts of [Message].
var table = compile([]row{
	{Applied, `(?:Applied catalog|Finished catalog run) in [\d.]+ seconds`},
	{Applied, `[\d.]+秒でカタログを適用しました`},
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

	{SyncFailed, `Could not retrieve (?:plugin|pluginfacts|locales): (?P<detail>.*)`},

	{ServerUnavailable, `Unable to connect to server from server_list setting: (?P<detail>.*)`},
	{ServerUnavailable, `(?P<detail>(?:Puppet|OpenVox) server \S+ is unavailable: .*)`},
	{NoServer, `(?:Could not run [^:]+: )?Could not select a functional (?:puppet|OpenVox) (?:master|server)`},
	{RouteFailed, `Connection to \S+ failed, trying next route: (?P<detail>.*)`},
	{NoMoreRoutes, `No more routes to `},
	{CatalogFailed, `Could not retrieve catalog from remote server: (?P<detail>.*)`},
	{UsingCachedCatalog, `Using cached catalog(?: from environment '(?P<to>[^']+)')?`},
	{CacheRefused, `Not using cached catalog because its environment '(?P<to>[^']+)' does not match '(?P<from>[^']+)'`},
	{NoCatalog, `Could not retrieve catalog; skipping run`},
	{NoCatalog, `Failed to apply catalog: (?P<detail>.*)`},
	{NoCatalog, `(?P<detail>Not using catalog because its environment .*)`},
	{CompiledBy, `Catalog compiled by (?P<detail>\S+?)\.?\s*$`},
	{CompiledLocally, `Compiled catalog for (?P<node>\S+) in environment (?P<to>\S+) in `},

	{FactFailed, `[Ee]rror while resolving custom fact (?:fact=)?['"](?P<subject>[^'"]+)['"](?:, resolution='[^']*')?: (?P<detail>.*)`},
	{FactFailed, `[Ee]rror while resolving custom facts in (?P<subject>\S+?):? (?P<detail>.*)`},
	{FactFailed, `Could not retrieve fact='(?P<subject>[^']+)', resolution='[^']*': (?P<detail>.*)`},
	{FactFailed, `(?P<detail>Timed out after \S+ seconds) while resolving fact='(?P<subject>[^']+)'`},
	{FactFailed, `(?P<detail>Timed out) seeking value for (?P<subject>\S+)`},
	{FactFailed, `Error loading fact (?P<subject>\S+?):? (?P<detail>.*)`},
	{FactFailed, `error while processing "(?P<subject>[^"]+)" for external facts: (?P<detail>.*)`},
	{FactFailed, `external fact file "(?P<subject>[^"]+)" had output on stderr: (?P<detail>.*)`},
	{FactFailed, `Command (?P<subject>.+?) completed with the following stderr message: (?P<detail>.*)`},
	{FactFailed, `Failed to handle (?P<subject>.+?) as \S+ facts(?:: (?P<detail>.*))?`},
	{FactFailed, `Fact file (?P<subject>.+?) (?P<detail>was parsed but returned an empty data set)`},
	{FactFailed, `(?P<detail>Could not interpret fact file) (?P<subject>.+)`},
	{FactFailed, `Could not retrieve (?P<subject>local facts): (?P<detail>.*)`},
})
