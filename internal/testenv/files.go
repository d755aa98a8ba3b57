package testenv

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

// WriteFile returns the path of a new file.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Htpasswd returns the path of a file in which each name's password is the name with -secret after it.
func Htpasswd(t testing.TB, names ...string) string {
	t.Helper()
	var lines strings.Builder
	for _, name := range names {
		hash, err := bcrypt.GenerateFromPassword([]byte(name+"-secret"), bcrypt.MinCost)
		if err != nil {
			t.Fatal(err)
		}
		lines.WriteString(name + ":" + strings.Replace(string(hash), "$2a$", "$2y$", 1) + "\n") // As Apache's tool marks them.
	}
	return WriteFile(t, "htpasswd", lines.String())
}

// Walk visits all that is below dir. A file that goes meanwhile is passed over.
func Walk(dir string, visit func(path string, info fs.FileInfo)) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && path != dir {
			visit(path, info)
		}
		return nil
	})
}

// Disk is a folder that is a small file system of its own.
type Disk string

// NewDisk takes a size such as 64m, and root's rights.
func NewDisk(t testing.TB, size string) Disk {
	t.Helper()
	dir := t.TempDir()
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir).CombinedOutput(); err != nil {
		SkipOutsideCI(t, "cannot mount a tmpfs: "+string(output))
	}
	t.Cleanup(func() { _ = exec.Command("umount", "--lazy", dir).Run() })
	return Disk(dir)
}

// Fill takes all the space that is left, until free is called.
func (d Disk) Fill(t testing.TB) (free func()) {
	t.Helper()
	ballast, err := os.CreateTemp(string(d), "ballast")
	if err != nil {
		t.Fatal(err)
	}
	defer ballast.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = io.Copy(ballast, bytes.NewReader(block))
	}
	return func() { _ = os.Remove(ballast.Name()) }
}

// Unpacked returns a file's bytes, followed by the text of each gzip member that is anywhere in it.
func Unpacked(path string) string {
	content, _ := os.ReadFile(path)
	text := bytes.NewBuffer(slices.Clone(content))
	for at := range content {
		if bytes.HasPrefix(content[at:], []byte{0x1f, 0x8b, 8}) {
			if member, err := gzip.NewReader(bytes.NewReader(content[at:])); err == nil {
				member.Multistream(false)
				_, _ = text.ReadFrom(member)
			}
		}
	}
	return text.String()
}
