// Command release builds what is published, with goreleaser. It runs in the repository's top folder, as make dist and make image.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kubetend/kubetend/internal/program/version"
	"github.com/kubetend/kubetend/tools/release/image"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	commands := map[string]func(args []string) error{"dist": distCommand, "extras": extrasCommand, "image": imageCommand}
	if len(args) == 0 || commands[args[0]] == nil {
		return errors.New("usage: release dist|extras|image [FLAG...]")
	}
	return commands[args[0]](args[1:])
}

func distCommand(args []string) (err error) {
	var d dist
	flags := flag.NewFlagSet("dist", flag.ExitOnError)
	flags.StringVar(&d.version, "version", "", "such as v1.2.3; from git by default")
	flags.StringVar(&d.image, "name", "", "the image's name and tag")
	flags.StringVar(&d.url, "url", "", "where the archives will be published, for krew")
	flags.StringVar(&d.out, "out", "dist", "the folder to fill")
	names := flags.String("platforms", "", "such as linux/amd64,darwin/arm64; all by default")
	_ = flags.Parse(args) // exits on an error
	if d.version, err = releaseVersion(d.version); err != nil {
		return err
	}
	d.image = cmp.Or(d.image, imageName(d.version))
	d.url = cmp.Or(strings.TrimSuffix(d.url, "/"), homepage+"/releases/download/"+d.version)
	for name := range strings.FieldsSeq(strings.ReplaceAll(*names, ",", " ")) {
		p, err := parsePlatform(name)
		if err != nil {
			return err
		}
		d.platforms = append(d.platforms, p)
	}
	if len(d.platforms) == 0 {
		d.platforms = platforms
	}
	return d.build()
}

func extrasCommand(args []string) error {
	flags := flag.NewFlagSet("extras", flag.ExitOnError)
	release := flags.String("version", "", "such as v1.2.3")
	out := flags.String("out", "bin/extras", "the folder to fill")
	_ = flags.Parse(args) // exits on an error
	return writeExtras(*release, *out)
}

func imageCommand(args []string) error {
	flags := flag.NewFlagSet("image", flag.ExitOnError)
	release := flags.String("version", "", "what kubetend version prints")
	name := flags.String("name", "", "the image's name and tag")
	target := flags.String("platform", "", "linux/amd64 or linux/arm64; this machine's architecture by default")
	out := flags.String("out", "bin/image.tar", "the archive to write")
	binary := flags.String("program", "", "a kubetend that is built already")
	_ = flags.Parse(args) // exits on an error
	p, err := parsePlatform(cmp.Or(*target, "linux/"+runtime.GOARCH))
	if err != nil {
		return err
	}
	if p.os != "linux" {
		return fmt.Errorf("the image is for linux/amd64 or linux/arm64, not %s", p)
	}
	*release = cmp.Or(*release, version.Development)
	*name = cmp.Or(*name, imageName(*release))
	if *binary == "" {
		work, err := os.MkdirTemp("", "kubetend-release-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(work)
		*binary = filepath.Join(work, "kubetend")
		if err := compile(p, *release, *binary); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(*out), 0o755); err != nil {
		return err
	}
	if err := image.Pack(*binary, *name, *out); err != nil {
		return err
	}
	fmt.Printf("%s holds %s for %s\n", *out, *name, p)
	return nil
}
