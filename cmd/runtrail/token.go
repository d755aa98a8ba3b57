package main

import (
	"fmt"

	"github.com/runtrail/runtrail/internal/server/access"
)

type tokenCommand struct {
	Name   string       `arg:"" help:"What it is for, such as prometheus."`
	Right  access.Right `enum:"read,send,admin" default:"read" placeholder:"RIGHT" help:"What it may do: read, send or admin (${default})."`
	Tokens string       `required:"" type:"path" placeholder:"FILE" help:"The server's file of tokens, which gets this one's hash."`
}

func (c *tokenCommand) Help() string {
	return "The token is printed once, and a running server takes it within a second. To revoke it, delete its line from the file."
}

func (c *tokenCommand) Run() error {
	token, err := access.AddToken(c.Tokens, c.Name, c.Right)
	if err == nil {
		fmt.Println(token)
	}
	return err
}
