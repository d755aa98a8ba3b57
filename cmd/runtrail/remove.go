package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/server/api"
)

// confirmFlag is for the commands that remove something for good.
type confirmFlag struct {
	Yes bool `help:"Do not ask first."`
}

// confirm says what would be touched, and returns nil if the user agrees.
func (f confirmFlag) confirm(verb string, found api.Removal) error {
	const namesShown = 10
	fmt.Printf("This will %s %s", verb, strings.Join(found.Touched(), ", "))
	if len(found.Nodes) > 0 {
		fmt.Printf(", of %s: %s", human.Count(len(found.Nodes), "node"), human.OneLine(human.List(found.Nodes, namesShown)))
	}
	fmt.Println(".")
	if len(found.Examples) > 0 {
		fmt.Printf("Their texts will then read like these:\n  %s\n", strings.Join(found.Examples, "\n  "))
	}
	if found.SetAside > 0 {
		fmt.Println("Of the set-aside messages, the records in question are discarded.")
	}
	if !f.Yes {
		if err := ask(); err != nil {
			return err
		}
	}
	fmt.Println("Working. The server goes on with it even if you stop this command.")
	return nil
}

func ask() error {
	fmt.Print("It cannot be undone. Go on? [y/N] ")
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		fmt.Println()
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was changed; answer y, or give --yes")
	}
	return nil
}

// clearingTheDisk is printed when the views are clean. The disk may not be, after a removal that was cut short.
const clearingTheDisk = "Clearing the disk of old rows."

func tellDone(verb string, found api.Removal) {
	if touched := found.Touched(); len(touched) > 0 {
		fmt.Printf("%s %s. Backups that were made before still have it.\n", verb, strings.Join(touched, ", "))
	} else {
		fmt.Println("Done.")
	}
}

type eraseCommand struct {
	serverFlags
	confirmFlag
	Certnames []string `arg:"" name:"certname" help:"The nodes."`
}

func (c *eraseCommand) Help() string {
	return "Says what it will touch, and asks. It returns once all of that is gone from the views, the disk, what is set aside and the alerts' history. " +
		"A node that reports again comes back with its new runs. Exits 1 if one of the nodes is not known."
}

func (c *eraseCommand) Run(client *api.Client) error {
	found, err := client.Erase(context.Background(), api.Erase{Certnames: c.Certnames})
	if err != nil {
		return err
	}
	unknown := slices.DeleteFunc(slices.Clone(c.Certnames), func(name string) bool {
		return slices.Contains(found.Nodes, name) || slices.Contains(found.Erased, name)
	})
	var outcome error
	if len(unknown) > 0 {
		fmt.Printf("No runs or labels of %s are stored.\n", human.List(unknown, len(unknown)))
		outcome = exitCode(1)
	}
	switch {
	case len(found.Touched()) > 0:
		if err := c.confirm("erase", found); err != nil {
			return err
		}
	case len(found.Erased) > 0:
		fmt.Printf("The views have had nothing of %s since an earlier erase. %s\n", human.List(found.Erased, len(found.Erased)), clearingTheDisk)
	default:
		return outcome
	}
	if found, err = client.Erase(context.Background(), api.Erase{Certnames: c.Certnames, Confirm: true}); err != nil {
		return err
	}
	tellDone("Erased", found)
	return outcome
}

type scrubCommand struct {
	serverFlags
	confirmFlag
	Redact []string `sep:"none" placeholder:"REGEXP" help:"Replace whatever matches with [redacted] too. Give it once for each pattern, and to the server for the runs to come."`
}

func (c *scrubCommand) Help() string {
	return "Says what it will touch, and asks. It returns once the secrets are gone from the views, the disk, what is set aside and the alerts' history. " +
		"Runs keep their verdicts. A set-aside record that holds a secret is discarded."
}

func (c *scrubCommand) Run(client *api.Client) error {
	found, err := client.Scrub(context.Background(), api.Scrub{Patterns: c.Redact})
	if err != nil {
		return err
	}
	if len(found.Touched()) == 0 {
		fmt.Println("Nothing that is stored has a secret to redact.", clearingTheDisk)
		c.Redact = nil // Otherwise they would change, unconfirmed, a run that has just arrived.
	} else if err := c.confirm("change", found); err != nil {
		return err
	}
	if found, err = client.Scrub(context.Background(), api.Scrub{Patterns: c.Redact, Confirm: true}); err == nil {
		tellDone("Scrubbed", found)
	}
	return err
}
