package declaration

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

const (
	kubeProxyAPIVersion = "kubeproxy.config.k8s.io/v1alpha1"
	kubeProxyKind       = "KubeProxyConfiguration"

	giveKnownKind = "give a " + v1alpha1.Kind + " (apiVersion " + v1alpha1.APIVersion + "), a " + kubeProxyKind +
		", a " + kubeletKind + ", a kubeadm configuration, or a Talos machine configuration or patch"
)

// readForeign takes kube-proxy's settings from the one document that has them, and likewise the kubelet's.
func (in *layer) readForeign(docs []document) error {
	in.imported, in.origins = schema.Config{}, map[string]string{}
	source, recognised := "", false
	for _, doc := range docs {
		if err := doc.checkKubeadm(); err != nil {
			return err
		}
		in.noteRemovals(doc)
		read, where := in.readerFor(doc)
		recognised = recognised || read != nil || doc.isKubeadm() || doc.isTalos()
		if config := doc.talosKubelet(); len(config) > 0 {
			config["apiVersion"], config["kind"] = kubeletAPIVersion, kubeletKind
			if err := in.readKubelet(document{Document: doc.Document, root: config, apiVersion: kubeletAPIVersion, kind: kubeletKind}); err != nil {
				return err
			}
			if read == nil {
				in.ignore(doc.Where(), "all but the kubelet's configuration")
				continue
			}
		}
		switch {
		case doc.isKubelet() && takesKubelet(docs):
			recognised = true
			if err := in.readKubelet(doc); err != nil {
				return err
			}
			continue
		case read == nil:
			in.ignore(doc.Where(), doc.description())
			continue
		case source != "":
			return fmt.Errorf("%s: kube-proxy is configured both here and at %s; keep only one", where, source)
		}
		source = where
		if err := read(doc); err != nil {
			return err
		}
	}
	if !recognised {
		return fmt.Errorf("%s: cannot use %s; %s", docs[0].Where(), docs[0].description(), giveKnownKind)
	}
	if len(in.imported) == 0 && (in.kubelet == nil || len(in.kubelet.root) == 0) {
		in.ignored = append(in.ignored, docs[0].Where()+": the file has no kube-proxy settings, so it changes nothing")
	}
	return nil
}

// readerFor returns what reads a document's kube-proxy settings and where they start, or nil.
func (in *layer) readerFor(doc document) (read func(document) error, where string) {
	proxy, _ := lookup(doc.root, "cluster", "proxy")
	switch {
	case doc.isKubeProxy():
		return in.readKubeProxyConfiguration, doc.Where()
	case doc.isTalos() && doc.kind == talosProxyKind:
		return in.readTalosDocument, doc.Where()
	case doc.isTalos() && proxy != nil:
		return in.readTalosMachine, doc.Where("cluster", "proxy")
	}
	return nil, ""
}

func (d document) isKubeProxy() bool {
	return strings.EqualFold(d.kind, kubeProxyKind) || strings.HasPrefix(d.apiVersion, "kubeproxy.")
}

func (d document) isKubeadm() bool { return strings.HasPrefix(d.apiVersion, "kubeadm.k8s.io/") }

func (in *layer) readKubeProxyConfiguration(doc document) error {
	var ps pathErrors
	ps.checkHeader(doc, kubeProxyAPIVersion, kubeProxyKind)
	if err := ps.explain(doc.where); err != nil {
		return err
	}
	return in.importConfig(doc, doc.root, "")
}

// importConfig imports the fields of a KubeProxyConfiguration that stands at the dotted path at.
func (in *layer) importConfig(doc document, fields object, at string) error {
	raw, err := json.Marshal(fields)
	if err != nil {
		return fmt.Errorf("%s: %w", doc.where(at), err)
	}
	config, err := schema.Flatten(raw)
	if err != nil {
		return fmt.Errorf("%s: %w", doc.where(at), err)
	}
	// Finding a line takes a pass over the file, so the count needs a bound.
	const maxSettings = 1000
	if len(config) > maxSettings {
		return fmt.Errorf("%s: more than %d settings, which is more than kube-proxy has; check that it is the right file", doc.where(at), maxSettings)
	}
	for path, value := range config {
		in.importSetting(path, value, doc.where(join(at, path)))
	}
	return nil
}

func (in *layer) importSetting(path string, value json.RawMessage, where string) {
	in.imported[path], in.origins[join(configPath, path)] = value, where
}

// talosKubelet returns the KubeletConfiguration fields of a Talos document.
func (d document) talosKubelet() object {
	value, _ := lookup(d.root, "machine", "kubelet", "extraConfig")
	if d.kind == "KubeletConfig" {
		value = d.root["config"]
	}
	if config, ok := value.(object); ok && d.isTalos() {
		return config
	}
	return nil
}
