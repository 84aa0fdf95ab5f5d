package main

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestReadText(t *testing.T) {
	t.Chdir(t.TempDir())
	err := os.CopyFS(".", fstest.MapFS{
		"books/.git/HEAD": {Data: []byte("ref: main")},
		"books/a.txt":     {Data: []byte("first, ")},
		"books/cover.png": {Data: []byte("\x89PNG\x00 and so on")},
		"books/sub/b.txt": {Data: []byte("second, ")},
		"empty":           {},
		"notes":           {Data: []byte("and the third")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		paths         string
		limit         int
		want, wantErr string
	}{
		{paths: "books notes", limit: 100, want: "first, second, and the third"},
		{paths: "books notes", limit: 13, want: "first, second"},
		{paths: "books/.git", limit: 100, want: "ref: main"},
		{paths: "notes missing", limit: 9, wantErr: "cannot read missing"},
		{paths: "empty", limit: 100, wantErr: "no text in empty"},
		{paths: "books/cover.png", limit: 100, wantErr: "no text in books/cover.png"},
		{paths: "books/sub", limit: 100, wantErr: "too short: 8 of at least 9 bytes"},
	} {
		text, err := readText(strings.Fields(tc.paths), tc.limit)
		if string(text) != tc.want || err != nil && (tc.wantErr == "" || !strings.Contains(err.Error(), tc.wantErr)) {
			t.Errorf("%s: got %q, %v; want %q, %q", tc.paths, text, err, tc.want, tc.wantErr)
		}
	}
}

func TestReadTextDefaultsToGoSource(t *testing.T) {
	text, err := readText(nil, 100_000)
	if err != nil || len(text) != 100_000 || !bytes.Contains(text, []byte("The Go Authors")) {
		t.Errorf("got %d bytes, %v; want 100000 bytes of Go's source", len(text), err)
	}
}
