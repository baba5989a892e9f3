package nodecache

import (
	"cmp"
	"slices"

	"github.com/miekg/dns"

	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// maxBlocks is how many blocks kubetend adds. Each has a cache of its own on every node, so beyond that the root block
// asks CoreDNS for all names instead.
const maxBlocks = 50

// derive returns the settings with which the cache passes the served names on. It starts from the Corefile as it would
// be without the held settings, so that those are declared again for as long as they are needed.
func (d *draft) derive(served []routing.Destination) (settings []setting.Declared, err error) {
	stock := config.NewEditor(d.text())
	for _, hold := range slices.Backward(d.cluster.Holds[Name]) {
		_ = stock.Set(inFile(hold.Name), hold.Original.Value) // a block that someone has made uneditable counts as it is
	}
	text, err := stock.Text()
	if err != nil {
		return nil, err
	}
	if settings, err = d.passOn(text, served); len(settings) > maxBlocks {
		return d.passOn(text, append(served, routing.Destination{Name: ".", IsZone: true}))
	}
	return settings, err
}

// passOn takes the shortest zones first, because a block for one may already pass on the names below it.
func (d *draft) passOn(text string, served []routing.Destination) (settings []setting.Declared, err error) {
	served = slices.Clone(served)
	depth := func(to routing.Destination) int { return dns.CountLabel(dns.Fqdn(to.Name)) }
	slices.SortFunc(served, func(a, b routing.Destination) int {
		return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(a.Name, b.Name))
	})
	editor := config.NewEditor(text)
	var expanded *config.Expanded
	for i, to := range served {
		if i == 0 || depth(to) > depth(served[i-1]) {
			if text, err = editor.Text(); err == nil {
				expanded, err = d.expand(text)
			}
			if err != nil {
				return nil, err
			}
		}
		hasBlock := expanded.Routes().Trace(to.Sample()).Zone() == to.Name
		want := d.settingFor(to.Name, hasBlock)
		if d.passes(expanded.Routes(), to) || len(settings) > 0 && settings[len(settings)-1].Name == want.Name {
			continue
		}
		wholeZone := func(other routing.Destination) bool { return other.IsZone && other.Name == to.Name }
		if hasBlock && !slices.ContainsFunc(served, wholeZone) {
			d.unwritable[want.Name] = "its block for " + to.Name + " also has the names below that, which CoreDNS does not forward; declare that zone too"
		} else if err := editor.Set(inFile(want.Name), want.Value); err != nil {
			d.unwritable[want.Name] = err.Error()
		}
		settings = append(settings, want)
	}
	return settings, nil
}

// settingFor returns a new block for a zone or, if the cache has one, that block's forward line. Unlike the stock
// blocks it has no force_tcp: CoreDNS forwards a query as it came, and a zone's servers may lack TCP.
func (d *draft) settingFor(zone string, hasBlock bool) setting.Declared {
	clusterZone, targets := d.clusterBlock()
	forward := corefile.Line(append([]string{"forward", "."}, targets...)...)
	if hasBlock {
		line := config.Name{Kind: config.KindPlugin, Plugin: "forward", Line: "."}
		if zone != "." {
			line.Server = zone
		}
		return setting.Declared{Name: prefix + line.String(), Value: config.LineValue(forward)}
	}
	body := append([]corefile.Statement{corefile.Line("errors"), corefile.Line("cache", "30")}, d.stored.DirectivesFor(clusterZone, "bind", "prometheus")...)
	return setting.Declared{Name: blockName(zone), Value: config.BlockValue(append(body, forward)...)}
}

func blockName(zone string) string {
	return prefix + config.Name{Kind: config.KindServer, Server: zone}.String()
}
