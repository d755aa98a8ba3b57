package puppetconf

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// ForSSLDir returns the puppet.conf whose ssldir this is, or nil: any other may be of another site.
func ForSSLDir(layouts []Layout, dir string) (*Conf, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return find(append(slices.Clone(layouts), Layout{ConfDir: filepath.Dir(dir)}), func(c *Conf) bool {
		return isSamePath(c.agent().value("ssldir"), dir) || isSamePath(c.server().value("ssldir"), dir)
	})
}

// ForReportDir returns the puppet.conf of the server that stores its reports there, or would by default, or nil.
func ForReportDir(layouts []Layout, dir string) (*Conf, error) {
	return find(layouts, func(c *Conf) bool {
		return isSamePath(c.server().value("reportdir"), dir) ||
			c.layout.ServerVarDir != "" && isSamePath(filepath.Join(c.layout.ServerVarDir, "reports"), dir)
	})
}

// ForLastReport returns the puppet.conf of the agent whose last report belongs at one of the paths, or nil.
func ForLastReport(layouts []Layout, paths []string) (*Conf, error) {
	return find(layouts, func(c *Conf) bool {
		own := c.agent().value("lastrunreport")
		return slices.ContainsFunc(paths, func(path string) bool { return isSamePath(own, path) })
	})
}

func find(layouts []Layout, fits func(*Conf) bool) (*Conf, error) {
	for _, layout := range layouts {
		switch conf, err := read(layout); {
		case errors.Is(err, fs.ErrNotExist), !fits(conf):
		case err != nil:
			return nil, err
		default:
			return conf, nil
		}
	}
	return nil, nil
}
