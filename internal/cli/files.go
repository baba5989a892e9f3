package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/engine"
)

// contextMark stands in a path of -f for the name of a cluster's context.
const contextMark = "{context}"

// declarationFlags are -f and --set.
type declarationFlags struct {
	files []string
	sets  []string
}

func (d *declarationFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&d.files, "filename", "f", nil,
		"a CoreAddons `file`, a KubeProxyConfiguration, or a kubeadm or Talos configuration; - is stdin. Several are merged in order, and {context} in a path is the context's name")
	cmd.Flags().StringArrayVar(&d.sets, "set", nil, "set `path=value` below spec, over -f or else over the last applied declaration; path=null drops it")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // the flag exists
	complete(cmd, "set", cobra.FixedCompletions(declaration.Paths(), cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace))
}

func (d *declarationFlags) fromStdin() bool { return slices.Contains(d.files, "-") }

// perContext returns the index of the first path that has contextMark, or -1.
func (d *declarationFlags) perContext() int {
	return slices.IndexFunc(d.files, func(path string) bool { return strings.Contains(path, contextMark) })
}

// requests gives each context its declaration. It may be called concurrently.
type requests func(context string) (engine.Request, error)

// requests reads the files that all contexts share, up to the first that they do not.
func (a *app) requests(d declarationFlags) (requests, error) {
	shared := len(d.files)
	if i := d.perContext(); i >= 0 {
		shared = i
	}
	// Each of these is read once, since it may be a pipe.
	contents := map[string][]byte{}
	for _, path := range d.files {
		if _, again := contents[path]; again {
			return nil, fmt.Errorf("-f names %s twice; drop one", path)
		}
		if !strings.Contains(path, contextMark) {
			var err error
			if contents[path], err = a.readFile(path); err != nil {
				return nil, fmt.Errorf("-f: %w", err)
			}
		}
	}
	layer := func(input *declaration.Input, paths []string, context string) (_ *declaration.Input, err error) {
		for _, path := range paths {
			content, known := contents[path]
			if !known {
				if path, content, err = a.readFileOf(context, path); err != nil {
					return nil, err
				}
			}
			if path == "-" {
				path = "stdin"
			}
			if input, err = input.With(path, bytes.NewReader(content)); err != nil {
				return nil, err
			}
		}
		return input, nil
	}
	base, err := layer(&declaration.Input{}, d.files[:shared], "")
	return func(context string) (engine.Request, error) {
		// A request records where each value came from, so each context needs an Input of its own.
		input, err := layer(new(*base), d.files[shared:], context)
		return engine.Request{Input: input, Sets: d.sets}, err
	}, err
}

// readFile reads one byte more than a declaration may have, so that a larger file is refused and not cut.
func (a *app) readFile(path string) ([]byte, error) {
	source := a.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	return io.ReadAll(io.LimitReader(source, declaration.MaxFileSize+1))
}

func (a *app) readFileOf(context, pattern string) (path string, content []byte, err error) {
	if context == "" {
		return "", nil, fmt.Errorf("-f %s needs a context; name one with --context", pattern)
	}
	path = strings.ReplaceAll(pattern, contextMark, context)
	content, err = a.readFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("-f: context %s has no file %s; create it, empty if that cluster has no settings of its own", context, path)
	case err != nil:
		err = fmt.Errorf("-f: %w", err)
	}
	return path, content, err
}

// currentContext returns the context of a command for one cluster, or "". Without a cluster, only --context names one.
func (a *app) currentContext(offline bool) string {
	if offline {
		return *a.connection.Context
	}
	raw, _ := a.connection.ToRawKubeConfigLoader().RawConfig() // connecting reports a bad kubeconfig
	if *a.connection.APIServer != "" || *a.connection.ClusterName != "" {
		raw.CurrentContext = "" // it is not the cluster that is meant
	}
	return cmp.Or(*a.connection.Context, raw.CurrentContext)
}

// contextsWithFiles returns the names for which a path with contextMark leads to a file.
func contextsWithFiles(pattern string) (contexts []string, err error) {
	pattern = filepath.Clean(pattern)
	before, _, _ := strings.Cut(pattern, contextMark)
	// The name of an EKS context has a slash, so its file lies in a folder below.
	matcher, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), regexp.QuoteMeta(contextMark), "(.+)") + "$")
	if err != nil {
		return nil, fmt.Errorf("-f %q: %w", pattern, err)
	}
	root := filepath.Dir(before + "x")
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != "." && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if match := matcher.FindStringSubmatch(filepath.Join(root, path)); err == nil && match != nil && !entry.IsDir() {
			contexts = append(contexts, match[1])
		}
		return err
	})
	if err != nil || len(contexts) == 0 {
		return nil, errors.Join(fmt.Errorf("-f %s matches no file; check the path", pattern), err)
	}
	return contexts, nil
}
