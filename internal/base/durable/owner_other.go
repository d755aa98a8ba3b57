//go:build !unix

package durable

func checkOwner(string) error { return nil }
