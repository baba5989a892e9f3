// Package image packs kubetend into a container image, with no Docker and no registry.
package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	program   = "kubetend"
	rootsFile = "etc/ssl/certs/ca-certificates.crt"
)

// Pack writes a docker archive whose one image, named tag, holds only a static Linux binary as /kubetend,
// and the root certificates that AWS needs.
// The same binary and tag always give the same bytes.
func Pack(binary, tag, archive string) error {
	reference, err := name.NewTag(tag)
	if err != nil {
		return fmt.Errorf("%q is no image name such as registry.example/kubetend:v1.0.0: %w", tag, err)
	}
	content, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	architecture, err := architectureOf(content)
	if err != nil {
		return fmt.Errorf("%s: %w; build it with GOOS=linux CGO_ENABLED=0", binary, err)
	}
	layer, err := layerOf(content)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/" + program}, User: "65532:65532"},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(archive, reference, image)
}

// architectureOf also refuses what could not start in an empty image.
func architectureOf(binary []byte) (string, error) {
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return "", fmt.Errorf("not a Linux program: %w", err)
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			return "", errors.New("it needs shared libraries, and the image has none")
		}
	}
	switch file.Machine {
	case elf.EM_X86_64:
		return "amd64", nil
	case elf.EM_AARCH64:
		return "arm64", nil
	}
	return "", fmt.Errorf("it is for %s, not amd64 or arm64", file.Machine)
}

func layerOf(binary []byte) (v1.Layer, error) {
	// Compressed here, once: the library would do it for the digest and again for the archive.
	var packed bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	files := tar.NewWriter(compressor)
	add := func(name string, mode int64, content []byte) error {
		err := files.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content)), ModTime: time.Unix(0, 0)})
		if err == nil {
			_, err = files.Write(content)
		}
		return err
	}
	if err := errors.Join(add(program, 0o555, binary), add(rootsFile, 0o444, roots()), files.Close(), compressor.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil })
}

// roots leaves out those that are trusted only in part, which a file cannot say.
func roots() (file []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return file
}
