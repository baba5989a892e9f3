package fakeeks

import (
	"net/http"
	"slices"
	"strconv"
)

type cluster struct {
	Name         string `json:"name"`
	Endpoint     string `json:"endpoint"`
	Version      string `json:"version"`
	AccessConfig struct {
		AuthenticationMode string `json:"authenticationMode"`
	} `json:"accessConfig"`
	ComputeConfig struct {
		Enabled bool `json:"enabled"`
	} `json:"computeConfig"`
	CertificateAuthority struct {
		Data []byte `json:"data"`
	} `json:"certificateAuthority"`
}

type addonInfo struct {
	Name     string        `json:"addonName"`
	Versions []versionInfo `json:"addonVersions"`
}

type versionInfo struct {
	Version         string          `json:"addonVersion"`
	Compatibilities []compatibility `json:"compatibilities"`
}

type compatibility struct {
	ClusterVersion string `json:"clusterVersion"`
	Default        bool   `json:"defaultVersion"`
}

func (s *Server) describeCluster(*http.Request) (answer, error) {
	c := &cluster{Name: ClusterName, Endpoint: s.options.Endpoint, Version: s.options.Version}
	c.AccessConfig.AuthenticationMode, c.ComputeConfig.Enabled, c.CertificateAuthority.Data = s.options.AuthenticationMode, s.options.AutoMode, s.options.CA
	return answer{Cluster: c}, nil
}

func (s *Server) describeAddon(r *http.Request) (answer, error) {
	name := r.PathValue("addon")
	if s.addons[name] == nil {
		return answer{}, notFound("addon " + name)
	}
	s.checkHealth(s.addons[name])
	return answer{Addon: s.addons[name]}, nil
}

func (s *Server) describeUpdate(r *http.Request) (answer, error) {
	found := s.updates[r.PathValue("id")]
	if found == nil || found.addon != r.URL.Query().Get("addonName") {
		return answer{}, notFound("update")
	}
	return answer{Update: found}, nil
}

func (s *Server) describeConfiguration(r *http.Request) (answer, error) {
	name := r.URL.Query().Get("addonName")
	if !slices.Contains(s.software[name].Versions, r.URL.Query().Get("addonVersion")) {
		return answer{}, notFound("addon version")
	}
	text, err := schemaOf(name)
	return answer{Schema: text}, err
}

func (s *Server) describeVersions(r *http.Request) (answer, error) {
	info := addonInfo{Name: r.URL.Query().Get("addonName")}
	all := s.software[info.Name].Versions
	versions, next := pageOf(all, r)
	for _, version := range versions {
		info.Versions = append(info.Versions, versionInfo{version, []compatibility{{s.options.Version, version == all[0]}}})
	}
	return answer{Addons: []addonInfo{info}, NextToken: next}, nil
}

func (s *Server) listAccessEntries(r *http.Request) (page answer, _ error) {
	if s.options.AuthenticationMode == "CONFIG_MAP" {
		return page, Fault{Status: http.StatusBadRequest, Code: "InvalidRequestException", Message: "the cluster's authentication mode has no access entries"}
	}
	page.AccessEntries, page.NextToken = pageOf(s.options.AccessEntries, r)
	return page, nil
}

func pageOf(all []string, r *http.Request) (page []string, next string) {
	const size = 2
	start, _ := strconv.Atoi(r.URL.Query().Get("nextToken")) // none is the first page
	if start+size < len(all) {
		next = strconv.Itoa(start + size)
	}
	return all[start:min(start+size, len(all))], next
}
