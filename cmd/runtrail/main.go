// Command runtrail shows the Puppet runs that look fine and are not.
package main

import (
	"errors"
	"fmt"
	"os"
	_ "time/tzdata" // A viewer's zone must load on a host that has no zone files.

	"github.com/alecthomas/kong"

	"github.com/runtrail/runtrail/internal/cli/config"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store/chdb"
)

type commands struct {
	config.Flags
	Demo     demoCommand     `cmd:"" set:"nats_listen=127.0.0.1:0" help:"Show the dashboard with a simulated fleet."`
	Serve    serveCommand    `cmd:"" help:"Receive, store and show runs, all in one process."`
	Doctor   doctorCommand   `cmd:"" packaged:"" help:"Walk the way of a run through a server, and name the first broken step with its fix."`
	Check    checkCommand    `cmd:"" help:"Diagnose reports, logs and lookups, with no server. Exits 0 if clean, 1 if anything is wrong, 2 for unreadable input."`
	Import   importCommand   `cmd:"" help:"Store reports, logs and facts, or PuppetDB's history, in a running server."`
	SQL      sqlCommand      `cmd:"" name:"sql" help:"Run a read-only query on a running server."`
	Wait     waitCommand     `cmd:"" help:"Wait until a commit has reached an environment's nodes, or has broken one."`
	Deployed deployedCommand `cmd:"" help:"Tell a running server that a commit has just been deployed."`
	Rules    rulesCommand    `cmd:"" help:"Check alert rules, or try them on stored runs."`
	Retire   retireCommand   `cmd:"" help:"Tell a running server that nodes are gone for good."`
	Erase    eraseCommand    `cmd:"" help:"Remove all that a running server has stored of some nodes."`
	Scrub    scrubCommand    `cmd:"" help:"Redact the secrets in what a running server has already stored."`
	Token    tokenCommand    `cmd:"" help:"Make a token for a script."`
	Backup   backupCommand   `cmd:"" help:"Copy all that a running server has stored into a file."`
	Restore  restoreCommand  `cmd:"" packaged:"" help:"Fill a new store, embedded or external, from a backup."`

	Migrate migrateCommand `cmd:"" group:"With your own NATS and ClickHouse" help:"Create the tables and streams, or bring them up to date."`
	Ingest  ingestCommand  `cmd:"" group:"With your own NATS and ClickHouse" set:"listen=" set:"listen_help=Address of /metrics, /readyz and POST /reports. By default there is none." help:"Move runs from the queue to the store. Run any number."` //nolint:staticcheck // kong takes a set for each variable.
	Web     webCommand     `cmd:"" group:"With your own NATS and ClickHouse" help:"Show the dashboard and send the alerts. Run any number."`
}

var program = config.Program{
	Name: "runtrail", Description: "Shows the Puppet and OpenVox runs that look fine and are not.", PackagedFile: "/etc/runtrail/runtrail.yaml",
	Vars: kong.Vars{
		"nats_listen": "127.0.0.1:4222",
		"listen":      "127.0.0.1:8470", "listen_help": "Address of the dashboard, the API and POST /reports (127.0.0.1:8470).",
	},
}

// exitCode ends the program quietly, from a command that has said all there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// serverFlags are for the commands that are clients of "runtrail serve".
type serverFlags struct {
	Server   config.Secret `default:"http://127.0.0.1:8470" placeholder:"URL" help:"Where runtrail serve listens (${default})."`
	Token    config.Secret `placeholder:"@FILE" help:"A token, for a server that takes credentials."`
	ServerCA string        `name:"server-ca" type:"path" placeholder:"FILE" help:"The CA of its HTTPS certificate, such as Puppet's ca.pem, in place of the system's."`
}

// ProvideClient is how kong gets the client that a command's Run takes.
func (f serverFlags) ProvideClient() (*api.Client, error) {
	return api.NewClient(api.Login{Server: string(f.Server), Token: string(f.Token), CAFile: f.ServerCA})
}

func main() {
	chdb.MainIfChild()
	command := program.Parse(&commands{})
	err := command.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	command.FatalIfErrorf(err)
}
