package render

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	auth "github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	kubelet "github.com/kubetend/kubetend/internal/addon/kubelet/schema"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	cni "github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/suggest"
)

var podVariable = regexp.MustCompile(`\[?\$\(\w+\)\]?`)

// check validates the declaration as apply would, except for the checks that need a cluster.
func (j *job) check() error {
	_, cniErrs := cni.Check(j.spec.VPCCNI)
	errs := slices.Concat(j.checkProxy(), j.checkUnset(), cniErrs, auth.Check(j.spec.AWSAuth))
	if _, err := config.Settings(j.spec.CoreDNS, config.Stored{}); err != nil {
		errs = append(errs, err)
	}
	var fieldErrors []kubelet.FieldError
	j.kubelet, fieldErrors = kubelet.Settings(j.spec.Kubelet)
	for _, fieldError := range fieldErrors {
		errs = append(errs, &setting.Invalid{Path: fieldError.Path, Message: fieldError.Message})
	}
	return errors.Join(errs...)
}

func (j *job) checkProxy() (errs []error) {
	j.proxy = schema.Config{}
	want := j.spec.KubeProxy
	if want == nil || want.Config == nil || len(want.Config.Raw) == 0 {
		return nil
	}
	var err error
	if j.proxy, err = schema.Flatten(want.Config.Raw); err != nil {
		return []error{&setting.Invalid{Path: "kubeProxy.config", Message: err.Error()}}
	}
	// An address stands in for $(VAR), so that the rest of a value can be checked.
	plain := maps.Clone(j.proxy)
	for _, path := range sortedKeys(j.proxy) {
		switch text := j.proxy.Text(path); {
		case schema.HasVariable(text):
			plain[path] = object.JSON(podVariable.ReplaceAllString(text, "192.0.2.1"))
		case path == "hostnameOverride" && text != "":
			errs = append(errs, &setting.Invalid{Path: proxyConfig + path, Message: "hostnameOverride would give every node the same name; remove it"})
		case schema.IsSection(path) && isNull(j.proxy[path]):
			errs = append(errs, &setting.Invalid{Path: proxyConfig + path, Message: path + " is a section: name the fields in it, or list them under unset"})
		}
	}
	for _, violation := range schema.Check(plain, j.Minor) {
		// A violation in an undeclared field is only a note, because the file that this is merged into may set that
		// field.
		if _, isDeclared := j.proxy[violation.Path]; !isDeclared || violation.Kind == schema.UnknownGate && !violation.Fatal {
			j.note("%s; %s", violation.Message, violation.Fix)
		} else {
			errs = append(errs, &setting.Invalid{Path: proxyConfig + violation.Path, Message: violation.Message + "; " + violation.Fix})
		}
	}
	return errs
}

func (j *job) checkUnset() (errs []error) {
	if j.spec.KubeProxy == nil {
		return nil
	}
	j.unset = j.spec.KubeProxy.Unset
	for _, path := range j.unset {
		_, known := schema.Lookup(path)
		switch closest, near := suggest.Closest(path, schema.Paths()); {
		case slices.Contains([]string{"apiVersion", "kind"}, path) || schema.IsSection(path):
			errs = append(errs, &setting.Invalid{Path: "kubeProxy.unset", Message: path + " cannot be unset as a whole; name single fields"})
		case !known && near:
			errs = append(errs, &setting.Invalid{Path: "kubeProxy.unset", Message: "unset names " + path + ", which is no field; did you mean " + closest + "?"})
		}
	}
	return errs
}
