package export

import (
	"regexp"
	"strings"
)

// embedded is a value of the cluster's that stands inside a file or a command line.
type embedded struct {
	// key is its name in a chart's values.
	key, about, placeholder string
	// The pattern's first group leads up to the value, which is its second.
	pattern *regexp.Regexp
}

var (
	apiServer = embedded{
		"apiServer", "The URL at which nodes reach the API server.", "${API_SERVER}",
		regexp.MustCompile(`(\bserver"?: *["']?|--master[= ]["']?)(https?://[^\s"',}]+)`),
	}
	clusterCIDR = embedded{
		"clusterCIDR", "The pods' address range.", "${CLUSTER_CIDR}",
		regexp.MustCompile(`(\bclusterCIDR"?: *["']?|--cluster-cidr[= ]["']?)([0-9a-fA-F:.,/]+/\d+)`),
	}
)

// lift puts the placeholder where text has the known value or, if none is known yet, the first that it has. It returns that value.
func (e embedded) lift(text, known string) (lifted, value string) {
	if strings.Contains(text, e.placeholder) {
		return text, known // filling it in would change the user's own text
	}
	lifted = e.pattern.ReplaceAllStringFunc(text, func(match string) string {
		groups := e.pattern.FindStringSubmatch(match)
		if known != "" && known != groups[2] {
			return match
		}
		known = groups[2]
		return groups[1] + e.placeholder
	})
	return lifted, known
}

// image is the parts of an image's name.
type image struct {
	Repository string `json:"repository"`
	Tag        string `json:"tag,omitempty"`
	Digest     string `json:"digest,omitempty"`
}

func splitImage(name string) (parts image) {
	parts.Repository, parts.Digest, _ = strings.Cut(name, "@")
	if i := strings.LastIndexByte(parts.Repository, ':'); i > strings.LastIndexByte(parts.Repository, '/') {
		parts.Repository, parts.Tag = parts.Repository[:i], parts.Repository[i+1:]
	}
	return parts
}
