package eksapi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

const (
	attempts       = 8
	requestTimeout = 30 * time.Second
	// Outside EC2, requests for instance metadata hang instead of failing, so they need a short timeout.
	metadataTimeout = 2 * time.Second
)

// Login finds credentials once for each identity. A command connects several times, and AWS takes each code of an MFA
// device only once.
type Login struct {
	// AskForCode returns the present code of an MFA device. It is nil where nobody can be asked.
	AskForCode func(device string) (string, error)

	mu    sync.Mutex
	found map[Identity]aws.Config
}

// ErrNoCode is not ErrNoCredentials, so that a profile which only lacks its code does not lead to edits that bypass EKS.
var ErrNoCode = errors.New("the AWS profile needs a code from an MFA device")

func (l *Login) settingsFor(ctx context.Context, target Target, backoff time.Duration) (settings aws.Config, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	settings, known := l.found[target.Identity]
	if !known {
		if settings, err = l.logIn(ctx, target, backoff); err != nil {
			return settings, err
		}
	}
	if l.found == nil {
		l.found = map[Identity]aws.Config{}
	}
	l.found[target.Identity] = settings
	if target.Region != "" {
		settings.Region = target.Region
	}
	return settings, nil
}

func (l *Login) logIn(ctx context.Context, target Target, backoff time.Duration) (aws.Config, error) {
	settings, err := config.LoadDefaultConfig(ctx, l.loadOptions(target, backoff)...)
	if err == nil {
		err = findCredentials(ctx, settings.Credentials)
	}
	switch {
	case ctx.Err() != nil:
		return settings, ctx.Err()
	case errors.Is(err, ErrNoCode):
		return settings, err
	case hasCode(err, "AccessDenied"): // such as for a mistyped code
		return settings, fmt.Errorf("AWS does not let the profile assume its role: %w; run again, or pick another --aws-profile", err)
	case err != nil:
		return settings, fmt.Errorf("%w: %w; log in to AWS, or set AWS_PROFILE", ErrNoCredentials, err)
	case settings.Region == "":
		return settings, errors.New("the kubeconfig does not say which AWS region the cluster is in; pass --aws-region")
	case target.RoleARN == "":
		return settings, nil
	}
	settings.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), target.RoleARN,
		func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "kubetend" }))
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return settings, fmt.Errorf("assume %s: %w", target.RoleARN, explain("AssumeRole", err))
	}
	return settings, nil
}

func (l *Login) loadOptions(target Target, backoff time.Duration) []func(*config.LoadOptions) error {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(target.Region), config.WithSharedConfigProfile(target.Profile), config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)),
		config.WithRetryer(func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.MaxAttempts, o.MaxBackoff, o.RateLimiter = attempts, backoff, ratelimit.None
				o.Backoff = retry.NewExponentialJitterBackoff(backoff)
			})
		}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.Duration = max(o.Duration, time.Hour) // the SDK's 15 minutes would end in the middle of a rollout
			o.TokenProvider = func() (string, error) { return l.code(aws.ToString(o.SerialNumber)) }
		}),
	}
	if target.ConfigFile != "" {
		options = append(options, config.WithSharedConfigFiles([]string{target.ConfigFile}))
	}
	if target.CredentialsFile != "" {
		options = append(options, config.WithSharedCredentialsFiles([]string{target.CredentialsFile}))
	}
	if target.Vault != "" {
		options = append(options, config.WithCredentialsProvider(fromVault(target.Identity)))
	}
	return options
}

func (l *Login) code(device string) (string, error) {
	if l.AskForCode == nil {
		return "", fmt.Errorf("%w, and there is no terminal to ask on; export the credentials of a session, or pick another --aws-profile", ErrNoCode)
	}
	code, err := l.AskForCode(device)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoCode, err)
	}
	return code, nil
}

// fromVault gets credentials from aws-vault, which keeps them outside the files that the SDK reads.
func fromVault(identity Identity) aws.CredentialsProvider {
	return processcreds.NewProviderCommand(processcreds.NewCommandBuilderFunc(func(ctx context.Context) (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, identity.Vault, "exec", "--json", identity.VaultProfile)
		cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr // for its own questions
		if identity.ConfigFile != "" {
			cmd.Env = append(os.Environ(), "AWS_CONFIG_FILE="+identity.ConfigFile)
		}
		return cmd, nil
	}))
}

func findCredentials(ctx context.Context, provider aws.CredentialsProvider) error {
	// Instance metadata is where the SDK looks when nothing else is configured.
	lastResort := aws.IsCredentialsProvider(provider, (*ec2rolecreds.Provider)(nil))
	if lastResort {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, metadataTimeout)
		defer cancel()
	}
	_, err := provider.Retrieve(ctx)
	if err != nil && lastResort {
		return errors.New("none in the environment, the shared files or instance metadata")
	}
	return err
}
