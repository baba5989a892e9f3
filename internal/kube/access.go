package kube

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Permission is one thing that a user may or may not do.
type Permission struct {
	Verb, Group, Resource, Subresource, Namespace, Name string
}

func (p Permission) String() string {
	text := p.Verb + " " + p.Resource
	if p.Subresource != "" {
		text += "/" + p.Subresource
	}
	if p.Name != "" {
		text += " " + p.Name
	}
	if p.Namespace != "" {
		text += " in " + p.Namespace
	}
	return text
}

// Lacking returns, sorted, those of the permissions that the user does not have.
func (c *Client) Lacking(ctx context.Context, wanted []Permission) ([]string, error) {
	denied := make([]string, len(wanted))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, p := range wanted {
		if slices.Contains(wanted[:i], p) {
			continue
		}
		group.Go(func() error {
			question := &authorizationv1.SelfSubjectAccessReview{}
			question.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
				Verb: p.Verb, Group: p.Group, Resource: p.Resource, Subresource: p.Subresource, Namespace: p.Namespace, Name: p.Name,
			}
			return Retry(ctx, func(ctx context.Context) error {
				answer, err := c.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
				if err == nil && !answer.Status.Allowed {
					denied[i] = p.String()
				}
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("check your permissions: %w", err)
	}
	slices.Sort(denied)
	return slices.DeleteFunc(denied, func(text string) bool { return text == "" }), nil
}
