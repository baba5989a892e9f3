package eksapi

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// tokenLifetime is well within the 15 minutes for which EKS takes a token.
const tokenLifetime = 5 * time.Minute

// KubeConfig asks EKS where a cluster is, and returns a connection that signs a new token whenever it needs one.
func KubeConfig(ctx context.Context, target Target, options Options) (*rest.Config, error) {
	c, err := describe(ctx, target, options)
	if err != nil {
		return nil, err
	}
	if c.Cluster.Endpoint == "" {
		return nil, fmt.Errorf("%w: cluster %s has no endpoint yet", ErrBusy, target.Cluster)
	}
	config := &rest.Config{Host: c.Cluster.Endpoint, TLSClientConfig: rest.TLSClientConfig{CAData: c.Cluster.CA}}
	config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedTokenSource(signer{c})))
	return config, nil
}

type signer struct{ *Client }

// Token implements oauth2.TokenSource. A token is a signed request to STS, which the cluster sends to learn who asks.
func (s signer) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	headers := sts.WithAPIOptions(smithyhttp.SetHeaderValue("x-k8s-aws-id", s.Cluster.Name), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))
	request, err := sts.NewPresignClient(sts.NewFromConfig(s.settings, headers)).PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, fmt.Errorf("sign a token for cluster %s: %w", s.Cluster.Name, err)
	}
	return &oauth2.Token{AccessToken: "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(request.URL)), Expiry: time.Now().Add(tokenLifetime)}, nil
}
