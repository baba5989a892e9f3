package declaration

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	auth "github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
)

const hostsPath, pluginsPath = dnsField + "." + config.KindHost, dnsField + "." + config.KindPlugin

// entries says how the entries of a list are told apart. Any other list is one value, which a later file replaces.
type entries struct {
	// keys returns each entry's key, as plans print it between brackets.
	keys func(items []*node) []string
	// content is the field whose null drops the whole entry, if there is one.
	content string
}

func keyedList(path string) (list entries, keyed bool) {
	switch _, inWorkload, _ := strings.Cut(path, ".workload."); {
	case path == dnsField+"."+config.KindZone:
		list = entries{byKey(config.ZoneKey), "to"}
	case path == dnsField+"."+config.KindServer:
		list = entries{byKey(config.ServerKey), "plugins"}
	case path == hostsPath:
		list.content = "ip"
	case path == pluginsPath:
		list.keys = pluginKeys
	case inWorkload == "tolerations":
		list.keys = byKey(workload.TolerationKey)
	case inWorkload == "topologySpreadConstraints":
		list.keys = byKey(func(c corev1.TopologySpreadConstraint) string {
			return c.TopologyKey + ":" + string(c.WhenUnsatisfiable)
		})
	case path == "awsAuth.roles", path == "awsAuth.users":
		list.keys = byKey(func(identity v1alpha1.Identity) string { return auth.Canonical(identity.ARN) })
	case path == unsetPath, path == "awsAuth.accounts", path == "rollout.resolve":
		list.keys = byKey(func(text string) string { return text })
	default:
		return list, false
	}
	return list, true
}

func decoded[T any](items []*node) []T {
	all, _ := convert[[]T]((&node{items: items}).value()) // each file's shape has been checked
	return append(all, make([]T, len(items)-len(all))...)
}

func byKey[T any](key func(T) string) func([]*node) []string {
	return func(items []*node) (keys []string) {
		for _, entry := range decoded[T](items) {
			keys = append(keys, key(entry))
		}
		return keys
	}
}

func pluginKeys(items []*node) (keys []string) {
	for _, name := range config.PluginNames(decoded[v1alpha1.Plugin](items)) {
		keys = append(keys, name.Key())
	}
	return keys
}

// splitEntry takes apart a key such as forwardZones[consul], which names one entry of a list below path.
func splitEntry(path, key string) (list, entry string, ok bool) {
	list, entry, _ = strings.Cut(key, "[")
	entry, closed := strings.CutSuffix(entry, "]")
	_, keyed := keyedList(join(path, list))
	return list, entry, closed && keyed
}

func (m *merger) dropEntry(list *node, path, key string, null *node) {
	count, found := len(list.items), false
	if path == hostsPath {
		name, ip, _ := strings.Cut(key, "=")
		found = dropNames(list, map[string][]hostClaim{hostKey(name): {{ip: ip, exact: true}}})
	} else {
		entries, _ := keyedList(path)
		keys := entries.keys(list.items)
		list.keep(func(i int) bool { return keys[i] != key })
	}
	if !found && len(list.items) == count {
		m.errs = append(m.errs, fmt.Errorf("%s: %s[%s]: no earlier file declares it; check its spelling, or remove a hand-made one with state: Absent", null.where(), path, key))
	}
}

// keep removes the items for whose index stays returns false.
func (n *node) keep(stays func(i int) bool) {
	kept := n.items[:0]
	for i, item := range n.items {
		if stays(i) {
			kept = append(kept, item)
		}
	}
	n.items = kept
}

// mergeList leaves two entries of the same file with one key as they are, for the later checks to refuse.
func (m *merger) mergeList(base, top *node, list entries, path string) {
	base.where = top.where
	earlier, keys := map[string]*node{}, make([]string, len(top.items))
	if path == hostsPath {
		m.checkDroppedHosts(base, top)
		dropNames(base, claimsOf(top))
	} else {
		keys = list.keys(top.items)
		if path == pluginsPath {
			dropOtherLines(base, keys)
		}
		for i, key := range list.keys(base.items) {
			earlier[key] = base.items[i]
		}
	}
	dropped := map[*node]bool{}
	for i, item := range top.items {
		old, content := earlier[keys[i]], item.members[list.content]
		delete(earlier, keys[i])
		switch {
		case content != nil && content.isNull() && item.text("state") == "":
			if dropped[old] = true; old == nil && path != hostsPath {
				m.dropEntry(&node{}, path, keys[i], content)
			}
		case old == nil:
			base.items = append(base.items, item)
		case item.members != nil:
			if old.text("state") == string(v1alpha1.Absent) {
				clear(old.members)
			}
			m.merge(old, item, join(path, "entry"))
		}
	}
	base.keep(func(i int) bool { return !dropped[base.items[i]] })
}

func (m *merger) checkDroppedHosts(base, top *node) {
	declared := claimsOf(base)
	for _, host := range top.items {
		if ip := host.members["ip"]; ip == nil || !ip.isNull() || host.text("state") != "" {
			continue
		}
		for _, name := range host.member("names").items {
			if declared[hostKey(fmt.Sprint(name.scalar))] == nil {
				m.dropEntry(&node{}, hostsPath, fmt.Sprint(name.scalar), name)
			}
		}
	}
}

// dropOtherLines removes the earlier entries of a plugin that one file declares as a whole and the other line by line.
func dropOtherLines(base *node, later []string) {
	whole, byLine := map[string]bool{}, map[string]bool{}
	for _, key := range later {
		plugin, _, hasLine := strings.Cut(key, " ")
		whole[plugin], byLine[plugin] = whole[plugin] || !hasLine, byLine[plugin] || hasLine
	}
	keys := pluginKeys(base.items)
	base.keep(func(i int) bool {
		plugin, _, hasLine := strings.Cut(keys[i], " ")
		return hasLine && !whole[plugin] || !hasLine && !byLine[plugin]
	})
}

// hostClaim is what a later file says of a name: that it has an address or, if exact, that it lacks that one.
type hostClaim struct {
	ip    string
	exact bool
}

func (c hostClaim) replaces(ip string) bool {
	mine, _ := netip.ParseAddr(c.ip) // the later checks refuse a bad address
	theirs, _ := netip.ParseAddr(ip)
	return c.ip == "" || ip == "" || mine == theirs || !c.exact && mine.Is4() == theirs.Is4()
}

func hostKey(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func claimsOf(hosts *node) map[string][]hostClaim {
	claims := map[string][]hostClaim{}
	for _, host := range decoded[v1alpha1.Host](hosts.items) {
		for _, name := range host.Names {
			claims[hostKey(name)] = append(claims[hostKey(name)], hostClaim{host.IP, host.State == v1alpha1.Absent})
		}
	}
	return claims
}

// dropNames takes the claimed names out of a list of hosts, and reports whether there was one.
func dropNames(hosts *node, claims map[string][]hostClaim) (found bool) {
	hosts.keep(func(i int) bool {
		host := hosts.items[i]
		names := host.member("names")
		count := len(names.items)
		names.items = slices.DeleteFunc(names.items, func(name *node) bool {
			return slices.ContainsFunc(claims[hostKey(fmt.Sprint(name.scalar))], func(c hostClaim) bool { return c.replaces(host.text("ip")) })
		})
		found = found || len(names.items) < count
		return len(names.items) > 0 || count == 0
	})
	return found
}
