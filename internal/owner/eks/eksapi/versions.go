package eksapi

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// Version is one version of an add-on, such as v1.34.3-eksbuild.5. It is not always an image's tag.
type Version struct {
	Name string
	// Default marks the one that EKS installs when none is named, which need not be the newest.
	Default bool
}

// Versions lists those of an add-on that suit the cluster, newest first.
func (c *Client) Versions(ctx context.Context, name string) ([]Version, error) {
	var versions []Version
	pages := api.NewDescribeAddonVersionsPaginator(c.api, &api.DescribeAddonVersionsInput{AddonName: &name, KubernetesVersion: &c.Cluster.Version})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, explain("DescribeAddonVersions", err)
		}
		for _, addon := range page.Addons {
			for _, version := range addon.AddonVersions {
				i := slices.IndexFunc(version.Compatibilities, func(with types.Compatibility) bool { return aws.ToString(with.ClusterVersion) == c.Cluster.Version })
				if i >= 0 {
					versions = append(versions, Version{aws.ToString(version.AddonVersion), version.Compatibilities[i].DefaultVersion})
				}
			}
		}
	}
	slices.SortFunc(versions, func(a, b Version) int { return Compare(b.Name, a.Name) })
	return versions, nil
}

// Compare orders two versions by their numbers, that of EKS's build included.
func Compare(a, b string) int { return slices.Compare(numbers(a), numbers(b)) }

var digits = regexp.MustCompile(`\d+`)

func numbers(version string) (all []int) {
	for _, part := range digits.FindAllString(version, -1) {
		number, _ := strconv.Atoi(part) // one that is too long sorts as the largest
		all = append(all, number)
	}
	return all
}

// IsBuildOf reports whether a version or tag is want, or a build of it.
func IsBuildOf(version, want string) bool {
	want = "v" + strings.TrimPrefix(want, "v")
	return version == want || strings.HasPrefix(version, want+"-")
}

// Upstream is a version without EKS's build, which is the part that an image's tag shares with it.
func Upstream(version string) string {
	upstream, _, _ := strings.Cut(version, "-")
	return upstream
}

// Pick returns the version that want names, or the newest build of it. For "" it is EKS's default.
func Pick(versions []Version, want string) (string, error) {
	var names []string
	for _, version := range versions {
		if want == "" && version.Default || IsBuildOf(version.Name, want) {
			return version.Name, nil
		}
		names = append(names, version.Name)
	}
	if want == "" {
		want = "by default"
	}
	return "", fmt.Errorf("EKS offers no version %s for this cluster; name one of the newest: %s", want, strings.Join(names[:min(len(names), 5)], ", "))
}
