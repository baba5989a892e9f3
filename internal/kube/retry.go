package kube

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	attempts       = 8
	attemptTimeout = 20 * time.Second
)

// ErrFenced is wrapped by the errors of a fence. A fenced write is never retried.
var ErrFenced = errors.New("the lock is lost")

// Retry runs an action that is safe to repeat until it succeeds or fails for good.
// It rides out about ten seconds of conflicts, throttling and lost connections.
func Retry(ctx context.Context, action func(context.Context) error) error {
	pause := 50 * time.Millisecond
	for attempt := 1; ; attempt++ {
		limited, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := action(limited)
		cancel()
		if err == nil || attempt == attempts || !passing(err) {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
		pause *= 2
	}
}

// Fetch is Retry for an action with a result.
func Fetch[T any](ctx context.Context, action func(context.Context) (T, error)) (T, error) {
	var result T
	err := Retry(ctx, func(ctx context.Context) (err error) {
		result, err = action(ctx)
		return err
	})
	return result, err
}

// Sleep waits, or returns why ctx ended.
func Sleep(ctx context.Context, pause time.Duration) error {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func passing(err error) bool {
	var network net.Error
	if errors.Is(err, ErrFenced) {
		return false
	}
	return apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) ||
		errors.As(err, &network) || errors.Is(err, io.ErrUnexpectedEOF)
}
