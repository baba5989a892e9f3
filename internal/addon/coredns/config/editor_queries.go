package config

import (
	"slices"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// Has reports whether a setting is in the text, or was removed from it by kubetend.
func (e *Editor) Has(name string) bool {
	k, err := parseName(name)
	return err == nil && e.file != nil && len(k.in(e.file).slots()) > 0
}

// hostEntries returns the entries of the root block's hosts plugin. e may be nil.
func (e *Editor) hostEntries() (entries []Name) {
	if e == nil || e.file == nil {
		return nil
	}
	for entry := range e.file.contents(first(e.file.directives(e.file.root, "hosts"))).entries {
		if k, err := hostKey(entry[1], entry[0]); err == nil {
			entries = append(entries, k)
		}
	}
	return entries
}

// HasBlock reports whether some block serves a server's zone, on whatever port.
func (e *Editor) HasBlock(server string) bool {
	return e.file != nil && e.file.zones[corefile.ParseAddress(server).Zone]
}

// RootDirectives returns the root block's directives of one plugin.
func (e *Editor) RootDirectives(plugin string) (all []corefile.Statement) {
	if e.file != nil {
		for _, n := range e.file.directives(e.file.root, plugin) {
			all = append(all, n.Statement())
		}
	}
	return all
}

// OnlyHelpers reports whether a zone has a block, and no directive in it produces answers.
func (e *Editor) OnlyHelpers(zone string) bool {
	e.commit()
	if e.err != nil || e.file.blockFor(zone) == nil {
		return false
	}
	return !slices.ContainsFunc(e.file.blockFor(zone).Children, func(directive *corefile.Node) bool {
		return !slices.Contains(helpers, directive.Name())
	})
}

// helpers are CoreDNS's own plugins that leave a name's answer to another plugin.
var helpers = []string{
	"acl", "any", "autopath", "bind", "bufsize", "cache", "cancel", "chaos", "debug", "dns64", "dnssec", "dnstap", "errors", "geoip", "header",
	"health", "loadbalance", "local", "log", "loop", "metadata", "minimal", "multisocket", "nsid", "pprof", "prometheus", "ready", "reload",
	"rewrite", "root", "timeouts", "tls", "trace", "transfer", "tsig", "view",
}
