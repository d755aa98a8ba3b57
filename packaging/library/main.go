// Command library puts the embedded ClickHouse and its licence notice into a folder, for a release.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
)

//go:embed Apache-2.0.txt
var apacheLicence string

const preface = `libchdb.so is ClickHouse %s, as the chDB project builds it. Runtrail has not changed it.

ClickHouse is by ClickHouse, Inc. and its contributors: https://github.com/ClickHouse/ClickHouse
chDB is by the chDB project: https://github.com/chdb-io/chdb

Both are under the Apache License, version 2.0, which follows. After it come the licences
of the libraries in it, as its table system.licenses lists them.

`

func main() {
	chdb.MainIfChild()
	if len(os.Args) != 2 || runtime.GOOS+"/"+runtime.GOARCH != "linux/amd64" {
		log.Fatal("give it a folder, on Linux amd64: it takes this machine's library")
	}
	if err := gather(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func gather(ctx context.Context, dir string) error {
	scratch, err := os.MkdirTemp("", "runtrail-library-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	engine, err := chdb.Start(ctx, chdb.Options{Dir: scratch, Log: slog.Default()})
	if err != nil {
		return err
	}
	defer engine.Close()
	notice, err := readNotice(ctx, engine.WriterURL("system"))
	if err != nil {
		return fmt.Errorf("read the licences: %w", err)
	}
	library, err := os.Open(engine.Library)
	if err != nil {
		return err
	}
	defer library.Close()
	copied := filepath.Join(dir, filepath.Base(engine.Library))
	return errors.Join(
		os.MkdirAll(dir, 0o755), durable.Write(copied, library), os.Chmod(copied, 0o644),
		os.WriteFile(filepath.Join(dir, "NOTICE-ClickHouse.txt"), []byte(notice), 0o644))
}

func readNotice(ctx context.Context, url string) (string, error) {
	db, err := store.Open(url)
	if err != nil {
		return "", err
	}
	defer db.Close()
	var (
		version  string
		licences []string
	)
	err = db.QueryRow(ctx, `
		SELECT version(), arraySort(groupArray(format('\n==== {} ({})\n\n{}\n', library_name, license_type, license_text)))
		FROM system.licenses`).Scan(&version, &licences)
	if err == nil && len(licences) == 0 {
		err = errors.New("this build lists none")
	}
	return fmt.Sprintf(preface, version) + apacheLicence + strings.Join(licences, ""), err
}
