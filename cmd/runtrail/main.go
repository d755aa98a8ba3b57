// Command runtrail shows the Puppet runs that look fine and are not.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // A viewer's zone must load on a host that has no zone files.

	"github.com/alecthomas/kong"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/config"
	"github.com/runtrail/runtrail/internal/embedded/chdb"
)

type commands struct {
	config.Flag
	Demo   demoCommand   `cmd:"" set:"nats_listen=127.0.0.1:0" help:"Show the dashboard with a simulated fleet."`
	Serve  serveCommand  `cmd:"" set:"nats_listen=127.0.0.1:4222" help:"Receive, store and show runs, all in one process."`
	Import importCommand `cmd:"" help:"Store reports, logs and facts, or PuppetDB's history, in a running server."`
	Check  checkCommand  `cmd:"" help:"Diagnose reports, logs and lookups, with no server. Exits 0 if clean, 1 for findings, 2 for unreadable input."`
	SQL    sqlCommand    `cmd:"" name:"sql" help:"Run a read-only query on a running server."`
	Rules  rulesCommand  `cmd:"" help:"Check alert rules, or try them on stored runs."`
	Retire retireCommand `cmd:"" help:"Tell a running server that nodes are gone for good."`
	Token  tokenCommand  `cmd:"" help:"Make a token for a script."`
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

func (f serverFlags) client() (*api.Client, error) {
	return api.NewClient(api.Login{Server: string(f.Server), Token: string(f.Token), CAFile: f.ServerCA})
}

func main() {
	chdb.MainIfChild()
	cli := config.Parse(&commands{}, "runtrail", "Shows the Puppet and OpenVox runs that look fine and are not.",
		kong.Vars{"data": config.StateDir("runtrail")})

	err := cli.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	cli.FatalIfErrorf(err)
}

// untilSignal returns a context that ends at the first SIGINT or SIGTERM. A
// second signal ends the process at once.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}
