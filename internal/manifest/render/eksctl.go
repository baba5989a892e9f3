package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	kubelet "github.com/kubetend/kubetend/internal/addon/kubelet/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/render/yamlstream"
)

// Eksctl renders the parts of an eksctl ClusterConfig, or merges into one.
func Eksctl(spec v1alpha1.Spec, options Options) (Result, error) {
	return run(spec, options, (*job).eksctl)
}

func (j *job) eksctl() (string, error) {
	stream, err := j.open("apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n")
	if err != nil {
		return "", err
	}
	cluster, found := findKind(stream, "ClusterConfig")
	if !found || !strings.HasPrefix(cluster.At("apiVersion").Text(), "eksctl.io/") {
		return "", fmt.Errorf("%s: holds no ClusterConfig; give the file for eksctl create cluster -f", j.Into.Name)
	}
	// Where the user has switched the defaults off, what they left out stays out.
	bare := cluster.At("addonsConfig", "disableDefaultAddons")
	stripping := j.eksBare() && string(bare.Value()) != "true"
	if stripping {
		bare.Set(object.JSON(true))
		j.note("disableDefaultAddons also leaves out metrics-server; list it under addons to keep it")
	}
	if err := j.eksctlWithoutCNI(cluster); err != nil {
		return "", err
	}
	j.ipv6 = strings.EqualFold(cluster.At("kubernetesNetworkConfig", "ipFamily").Text(), "IPv6")
	if hasAutoMode(cluster) {
		j.note("the nodes of EKS Auto Mode use none of these add-ons, so their settings reach only the cluster's other nodes")
	}
	for _, field := range eksFields() {
		if err := j.eksctlAddon(cluster, field, stripping); err != nil {
			return "", err
		}
	}
	if cluster.At("accessConfig", "authenticationMode").Text() == "API" {
		j.omit("awsAuth", "the file's authenticationMode is API, which ignores aws-auth; list them under accessConfig.accessEntries")
	} else {
		j.eksctlIdentities(cluster.At("iamIdentityMappings"))
	}
	j.eksctlKubelet(cluster)
	return stream.Text()
}

func hasAutoMode(cluster yamlstream.Node) bool {
	return string(cluster.At("autoModeConfig", "enabled").Value()) == "true"
}

// eksctlWithoutCNI refuses a file that eksctl would refuse, because it creates pods in a cluster that has no CNI yet.
func (j *job) eksctlWithoutCNI(cluster yamlstream.Node) error {
	if !j.absent(cniField) || hasAutoMode(cluster) {
		return nil
	}
	var found []string
	for _, path := range []string{"nodeGroups", "managedNodeGroups", "fargateProfiles", "karpenter", "gitops.flux", "iam.serviceAccounts", "iam.podIdentityAssociations"} {
		if at := cluster.At(strings.Split(path, ".")...); at.Exists() && string(at.Value()) != "[]" {
			found = append(found, path)
		}
	}
	if len(found) > 0 {
		return fmt.Errorf("%s: eksctl creates no cluster that has %s but lacks the VPC CNI; move that to a file for after your own CNI is installed", cluster.Where(), strings.Join(found, ", "))
	}
	j.omit("kubelet", "eksctl creates no node groups with a cluster that lacks the VPC CNI; render them into a file for afterwards")
	j.kubelet = nil
	return nil
}

func (j *job) eksctlAddon(cluster yamlstream.Node, field string, stripping bool) error {
	addons, name := cluster.At("addons"), addonName(field)
	entry, listed := addons.Find("name", name)
	existing := ""
	switch {
	case j.absent(field) && listed:
		return fmt.Errorf("%s: addons lists %s, which is declared absent; remove that entry", cluster.Where(), name)
	case j.absent(field):
		j.take(field + ".state")
		return nil
	case !listed && hasAutoMode(cluster) && len(cluster.At("fargateProfiles").Items()) == 0 && !cluster.At("remoteNetworkConfig").Exists():
		j.omit(field, "eksctl does not create this add-on together with a cluster that has only Auto Mode's nodes")
		return nil
	case listed && len(j.below(field)) > 0:
		values := entry.At("configurationValues")
		existing = values.Text()
		if existing == "" && values.Exists() && string(values.Value()) != `""` {
			return fmt.Errorf("%s: configurationValues of %s is not a string, as eksctl requires; put a | before it", cluster.Where(), name)
		}
	case listed || len(j.below(field)) == 0 && !stripping:
		return nil
	}
	values, err := j.eksValues(field, existing)
	if err != nil {
		return err
	}
	if !listed {
		addons.Append(object.JSON(map[string]string{"name": name}))
		entry, listed = addons.Find("name", name)
		if !listed {
			return nil // the stream has the error
		}
	}
	if version := j.pinned(field); version != "" {
		entry.At("version").Set(object.JSON(version))
	}
	if values != existing {
		entry.At("configurationValues").Set(object.JSON(values))
	}
	return nil
}

func (j *job) eksctlIdentities(mappings yamlstream.Node) {
	auth := j.spec.AWSAuth
	if auth == nil {
		return
	}
	for _, identity := range slices.Concat(auth.Roles, auth.Users) {
		identity.ARN = schema.Canonical(identity.ARN)
		entry, found := mappings.Find("arn", identity.ARN)
		if !found {
			mappings.Append(object.JSON(identity))
			continue
		}
		if identity.Username == "" {
			entry.At("username").Delete()
		} else {
			entry.At("username").Set(object.JSON(identity.Username))
		}
		if len(identity.Groups) == 0 {
			entry.At("groups").Delete()
		} else {
			entry.At("groups").Set(object.JSON(identity.Groups))
		}
	}
	for _, account := range auth.Accounts {
		mappings.Append(object.JSON(map[string]string{"account": account}))
	}
	j.take("awsAuth")
}

func (j *job) eksctlKubelet(cluster yamlstream.Node) {
	settings := j.dropReserved("eksctl", "address", "authentication", "authorization", "clusterDomain", "serverTLSBootstrap")
	if len(settings) == 0 {
		return
	}
	if j.Into == nil {
		cluster.At("nodeGroups").Append(object.JSON(map[string]string{"name": "nodes"}))
		j.note("kubeletExtraConfig belongs in each of your nodeGroups, and managedNodeGroups have none; --into FILE puts it there")
	}
	if len(cluster.At("managedNodeGroups").Items()) > 0 {
		j.omit("kubelet", "managedNodeGroups have no kubeletExtraConfig, so it reaches only nodeGroups")
	}
	for _, group := range cluster.At("nodeGroups").Items() {
		rest := j.eksctlClusterDNS(group, settings)
		if len(rest) == 0 {
			continue
		}
		if family := group.At("amiFamily").Text(); family == "Bottlerocket" || strings.HasPrefix(family, "Windows") {
			j.omit("kubelet", "eksctl takes no kubeletExtraConfig for "+family+", so it does not reach node group "+group.At("name").Text())
			continue
		}
		j.mergeKubelet(group.At("kubeletExtraConfig"), rest)
		// eksctl turns this into a flag, which would win.
		maxPods := group.At("kubeletExtraConfig", "maxPods")
		if len(j.below(kubeletConfig+"maxPods")) > 0 && group.At("maxPodsPerNode").Exists() {
			group.At("maxPodsPerNode").Set(maxPods.Value())
		}
	}
	j.omitRest("kubelet", "the file has no nodeGroups to put it in")
}

// eksctlClusterDNS writes clusterDNS into the node group's own field, because eksctl overwrites the one in
// kubeletExtraConfig with that. It returns the other settings.
func (j *job) eksctlClusterDNS(group yamlstream.Node, settings []kubelet.Setting) []kubelet.Setting {
	i := slices.IndexFunc(settings, func(s kubelet.Setting) bool { return s.Name() == "clusterDNS" })
	if i < 0 {
		return settings
	}
	var addresses []string
	if json.Unmarshal(settings[i].Value, &addresses) == nil && len(addresses) == 1 {
		group.At("clusterDNS").Set(object.JSON(addresses[0]))
		j.take(kubeletConfig + "clusterDNS")
	} else {
		j.omit(kubeletConfig+"clusterDNS", "eksctl takes exactly one address")
	}
	return slices.Delete(slices.Clone(settings), i, i+1)
}
