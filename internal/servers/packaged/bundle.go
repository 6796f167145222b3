package packaged

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"mcpry/internal/sys/userdir"
)

const (
	bundlesFolder = "bundles"
	// MaxSize bounds a bundle, both packed and unpacked.
	MaxSize  = 1 << 30
	maxFiles = 200_000
	// abandonedAfter is how long an unpacked bundle outlasts its last use. Each new build is another one.
	abandonedAfter = 30 * 24 * time.Hour
)

// folderOf returns where the bundle with this SHA-256 is unpacked.
func folderOf(digest string) (string, error) {
	return userdir.Prepare(filepath.Join(bundlesFolder, digest))
}

// downloadBundle is readBundle for one at a URL, which is fetched only once.
func downloadBundle(url, digest string, settings *Settings) (*Package, error) {
	digest = strings.ToLower(digest)
	if len(digest) != 2*sha256.Size || strings.Trim(digest, "0123456789abcdef") != "" {
		return nil, errors.New("its bundle has no valid fileSha256 to be verified by")
	}
	folder, err := folderOf(digest)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(folder); err == nil {
		return readUnpacked(folder, settings)
	}
	file, err := os.CreateTemp(filepath.Dir(folder), "download-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := settings.Download(url, file); err != nil {
		return nil, err
	}
	return readBundle(file.Name(), digest, settings)
}

// readBundle unpacks a bundle unless that has been done. wantDigest, if set, is the SHA-256 that it must have.
func readBundle(path, wantDigest string, settings *Settings) (*Package, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, errTooLarge
	}
	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(file, MaxSize))
	digest := fmt.Sprintf("%x", hash.Sum(nil))
	switch {
	case err != nil:
		return nil, err
	case wantDigest != "" && digest != wantDigest:
		return nil, fmt.Errorf("its bundle has the SHA-256 %s, which is not its fileSha256", digest)
	}
	folder, err := folderOf(digest)
	if _, notYet := os.Stat(folder); err == nil && notYet != nil {
		err = unpack(file, size, folder)
	}
	if err != nil {
		return nil, err
	}
	return readUnpacked(folder, settings)
}

func readUnpacked(folder string, settings *Settings) (*Package, error) {
	_ = os.Chtimes(folder, time.Time{}, time.Now()) // it is not abandoned
	root, err := readJSON(filepath.Join(folder, "manifest.json"))
	if err != nil {
		return nil, errors.New("it needs a valid manifest.json at its top, outside any folder: " + err.Error())
	}
	return readManifest(root, folder, settings)
}

var errTooLarge = errors.New("it is past the limit for a bundle, of 1 GiB and 200,000 files when unpacked")

// unpack makes the folder whole or not at all, so other processes never see a part of it.
func unpack(file io.ReaderAt, size int64, folder string) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("it is not a whole ZIP file, as a bundle is: %w", err)
	}
	// Package zip fails on a file that is longer than it claims, so this bounds what is really written.
	var total uint64
	for _, member := range archive.File {
		total += min(member.UncompressedSize64, MaxSize+1)
	}
	if total > MaxSize || len(archive.File) > maxFiles {
		return errTooLarge
	}
	userdir.Remove(bundlesFolder, func(old fs.FileInfo) bool { return time.Since(old.ModTime()) > abandonedAfter })
	draft, err := os.MkdirTemp(filepath.Dir(folder), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	for _, member := range archive.File {
		if err := extract(member, draft); err != nil {
			return fmt.Errorf("cannot unpack %q: %w", member.Name, err)
		}
	}
	err = os.Rename(draft, folder)
	if _, notThere := os.Stat(folder); notThere == nil { // perhaps by another process
		return nil
	}
	return err
}

// extract writes only plain files, never links. Each may be run, since a bundle packed on Windows has no modes.
func extract(member *zip.File, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	name := strings.ReplaceAll(member.Name, `\`, "/") // as Windows PowerShell writes it
	isFolder := member.Mode().IsDir() || strings.HasSuffix(name, "/")
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil || isFolder {
		return err
	}
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
