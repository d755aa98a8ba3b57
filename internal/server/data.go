package server

import (
	"errors"
	"fmt"

	"github.com/runtrail/runtrail/internal/base/durable"
)

const (
	// dataVersion is that of the data folder's layout, and of the engines' files in it.
	dataVersion      = "1"
	natsFolder       = "nats"
	clickHouseFolder = "clickhouse"
	// revocationFile has the newest revocation lists that the server has seen.
	revocationFile = "crl.pem"
)

// dataFolders lists those of the embedded servers that are in use.
func (c Config) dataFolders() (folders []string) {
	if c.NATS.URL == "" {
		folders = append(folders, natsFolder)
	}
	if c.ClickHouseURL == "" {
		folders = append(folders, clickHouseFolder)
	}
	return folders
}

func (s *Server) ownData() error {
	folders := s.config.dataFolders()
	if len(folders) == 0 {
		return nil
	}
	lock, err := durable.Own(s.config.DataDir, dataVersion, folders...)
	switch {
	case errors.Is(err, durable.ErrInUse):
		return fmt.Errorf("the data folder %w by another runtrail serve: stop that one, or choose another folder with --data", err)
	case errors.Is(err, durable.ErrOtherVersion), errors.Is(err, durable.ErrOtherOwner):
		return fmt.Errorf("the data folder %w", err)
	case err != nil:
		return fmt.Errorf("open the data folder: %w; choose one that this user can write with --data", err)
	}
	s.onClose(func() { _ = lock.Close() })
	return nil
}
