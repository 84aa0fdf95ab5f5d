package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// readText joins the text files at or below paths, up to limit bytes, in an
// order that is the same on every rank. No paths means Go's own source.
func readText(paths []string, limit int) ([]byte, error) {
	if len(paths) == 0 {
		goroot, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			return nil, fmt.Errorf("name some text files: cannot find Go's source: %w", err)
		}
		paths = []string{filepath.Join(strings.TrimSpace(string(goroot)), "src")}
	}

	var text []byte
	var root string
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(text) == limit:
			return fs.SkipAll
		case entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir // as the go command does
		case !entry.Type().IsRegular():
			return nil
		}
		data, err := readHead(path, limit-len(text))
		if binary := bytes.Contains(data, []byte{0}); !binary {
			text = append(text, data...)
		}
		return err
	}
	for _, path := range paths {
		var err error
		root, err = filepath.EvalSymlinks(path) // WalkDir follows no link
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		if err := filepath.WalkDir(root, visit); err != nil {
			return nil, err
		}
	}

	switch where := strings.Join(paths, ", "); {
	case len(text) == 0:
		return nil, fmt.Errorf("no text in %s (binary and special files are skipped)", where)
	case len(text) <= window:
		return nil, fmt.Errorf("the text in %s is too short: %d of at least %d bytes", where, len(text), window+1)
	}
	return text, nil
}

func readHead(path string, n int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, int64(n)))
}
