package eks

import (
	"testing"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
)

func TestAVersionMovesOnlyWhenTheDeclarationAsks(t *testing.T) {
	offered := []eksapi.Version{{Name: "v1.34.5-eksbuild.2"}, {Name: "v1.34.5-eksbuild.1"}, {Name: "v1.34.3-eksbuild.1", Default: true}, {Name: "v1.34.1-eksbuild.1"}}
	for _, tt := range []struct{ declared, present, want string }{
		{"v1.34.5", "v1.34.3-eksbuild.1", "v1.34.5-eksbuild.2"},
		{"v1.34.5", "v1.34.5-eksbuild.1", "v1.34.5-eksbuild.1"},
		{v1alpha1.FollowCluster, "v1.34.5-eksbuild.1", "v1.34.5-eksbuild.1"},
		{v1alpha1.FollowCluster, "v1.34.1-eksbuild.1", "v1.34.3-eksbuild.1"},
		{v1alpha1.FollowCluster, "v1.33.0-eksbuild.1", "v1.34.3-eksbuild.1"},
		{v1alpha1.FollowCluster, "v1.34.6-eksbuild.3", "v1.34.6-eksbuild.3"}, // installed, and not listed
		{"", "", "v1.34.3-eksbuild.1"},
	} {
		if got, err := target(offered, tt.declared, tt.present); got != tt.want {
			t.Errorf("%+v: got %q, %v", tt, got, err)
		}
	}
}
