// Package awsauth edits the aws-auth ConfigMap entry by entry, reading it as
// aws-iam-authenticator does, and refuses what would lock somebody out.
package awsauth

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// Name is the add-on's name in commands, and the one name by which the authenticator finds the ConfigMap.
const Name = "aws-auth"

const (
	field    = "awsAuth"
	location = "ConfigMap " + Name
)

// Addon describes the aws-auth ConfigMap.
func Addon() addon.Addon {
	return addon.Addon{
		Name: Name, Field: field, Namespace: metav1.NamespaceSystem, MapsIdentities: true,
		Observe: observe, Open: openDraft, Inspect: inspectAddon, Objects: ownObjects, Capture: capture,
	}
}

func ownObjects(c addon.Cluster) []object.Object {
	if configMap := c.ConfigMap(Name); configMap != nil {
		return []object.Object{configMap}
	}
	return nil
}

func observe(ctx context.Context, client *kube.Client, c addon.Cluster, specs []v1alpha1.Spec) error {
	err := c.FetchConfigMaps(ctx, client, Name)
	declared := slices.ContainsFunc(specs, func(spec v1alpha1.Spec) bool { return spec.AWSAuth != nil })
	if !declared && apierrors.IsForbidden(err) {
		if c.Distribution.IsEKS() {
			c.Gaps = append(c.Gaps, unreadableGap)
		}
		return nil
	}
	if err != nil || !declared {
		return err
	}
	if err := c.FetchCaller(ctx, client); err != nil {
		return err
	}
	return c.FetchAdmins(ctx, client)
}

const unreadableGap = "you may not read " + location
